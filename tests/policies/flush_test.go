package policies

import (
	"math"
	"strings"
	"testing"
	"time"

	"weir/core/broker"
	"weir/core/policy"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

// onThreeRecords makes a flush policy run code for a write of three records, which the load check never tries.
func onThreeRecords(code string) string { return tiny.When(tiny.RequestAt+32, 3, code) }

func TestSyncsOfAHundredWritesInASecond(t *testing.T) {
	for settings, want := range map[string]int64{
		"flush.policy=durable":                         100,
		"flush.policy=os":                              0,
		"flush.policy=interval":                        1,
		"flush.policy=interval flush.param.ms=100":     10,
		"flush.policy=interval flush.param.records=20": 5,
		"flush.policy=interval flush.param.bytes=4000": 4, // a write has 170 bytes
		"flush.policy=os flush.messages=1":             100,
		"flush.policy=os flush.messages=25":            4,
		"flush.policy=os flush.ms=200":                 5,
		"flush.policy=interval flush.ms=50":            20,
		"flush.policy=durable flush.ms=1h":             100,
		"flush.policy=durable flush.messages=1000":     100,
		"flush.policy=quarterly":                       4,
		"flush.policy=quarterly flush.messages=2":      50,
		"flush.policy=eventually":                      0,
		"flush.policy=eventually flush.ms=500":         2,
		"flush.policy=os flush.ms=9223372036854775806": 0,
	} {
		r := newRig(t, 1)
		r.load("quarterly", flushing(250*time.Millisecond, false, ""))
		r.load("eventually", flushing(math.MaxInt64, false, ""))
		r.create("t", strings.Fields(settings)...)
		equal(t, settings, r.syncsDuring(func() { r.write("t", 100, 100, 10*time.Millisecond) }), want)
	}
}

func TestOnlyFlushMessagesHoldsTheAcknowledgement(t *testing.T) {
	r := newRig(t, 1)
	r.create("counted", "flush.policy=os", "flush.messages=1")
	r.create("soon", "flush.policy=interval", "flush.param.records=1")
	equal(t, "syncs before the acknowledgement", r.syncsDuring(func() { harness.Must(t, r.produce("counted", 1, 10)) }), 1)
	equal(t, "syncs before the acknowledgement", r.syncsDuring(func() { harness.Must(t, r.produce("soon", 1, 10)) }), 0)
	equal(t, "syncs right after it", r.syncsDuring(func() { r.clock.Advance(0) }), 1)
}

func TestAPolicyCannotHoldAnAcknowledgementForLong(t *testing.T) {
	r := newRig(t, 1)
	r.load("slow", flushing(time.Hour, true, ""))
	r.create("t", "flush.policy=slow")
	r.clock.Advance(time.Second) // past the sync that follows a change of the catalog
	requests := []*broker.ProduceRequest{r.send(1, 10, "t"), r.send(1, 10, "t")}
	equal(t, "early syncs", r.syncsDuring(func() { r.clock.Advance(4 * time.Second) }), 0)
	equal(t, "the high watermark before the sync", r.fetch("t", 0).HighWatermark, 0)
	equal(t, "syncs for both", r.syncsDuring(func() { r.clock.Advance(time.Second) }), 1)
	for _, request := range requests {
		equal(t, "acknowledged", request.Ready(), true)
	}
}

// survivors counts the records that a topic still has. Those that a power cut took leave only their offsets.
func (r *rig) survivors(topic string) (count int) {
	for offset := int64(0); ; {
		got := r.fetch(topic, offset)
		harness.Must(r.t, got.Err)
		if got.Records.Length == 0 {
			return count
		}
		count += recordsIn(r.t, got.Records)
		offset = got.Records.Next
	}
}

func TestWhatSurvivesAPowerCut(t *testing.T) {
	lostUnderOS := 0
	for seed := range uint64(12) {
		r := newRig(t, seed)
		valueBytes := []int{100, 8 << 10}[seed%2] // in the journal, and straight to the segment
		r.create("safe")
		for _, topic := range []string{"loose", "tightened", "floored", "swapped"} {
			r.create(topic, "flush.policy=os")
		}
		r.load("mine", flushing(policy.Never, false, ""))
		r.set("swapped", "flush.policy=mine")
		r.create("timed", "flush.policy=interval", "flush.param.ms=100")
		for range 10 {
			r.send(1, valueBytes, "loose", "safe", "tightened", "floored", "swapped", "timed").Wait()
		}
		r.set("tightened", "flush.policy=durable")
		r.set("floored", "flush.ms=10")
		r.load("mine", flushing(0, true, ""))
		r.clock.Advance(100 * time.Millisecond)
		r.write("loose", 10, valueBytes, 0)

		r.open(r.disk.PowerCut())
		for _, topic := range []string{"safe", "tightened", "floored", "swapped", "timed"} {
			equal(t, "the records of "+topic, r.survivors(topic), 10)
		}
		lostUnderOS += 20 - r.survivors("loose")
	}
	if lostUnderOS == 0 {
		t.Error("no power cut took an unsynced record, so the test shows nothing")
	}
}

func TestAStricterDefaultSyncsWhatIsOutstanding(t *testing.T) {
	r := newRig(t, 1)
	harness.Must(t, r.AlterDefaults(t.Context(), r.session, broker.Alteration{Set: values([]string{"flush.policy=os"})}))
	r.create("t")
	r.write("t", 5, 8<<10, 0)
	unsynced := func() int64 {
		state, err := r.FlushState(r.session, "t")
		harness.Must(t, err)
		return state.UnsyncedRecords
	}
	equal(t, "unsynced records under os", unsynced(), 5)
	harness.Must(t, r.AlterDefaults(t.Context(), r.session, broker.Alteration{Unset: []string{"flush.policy"}}))
	equal(t, "unsynced records under durable", unsynced(), 0)
}

func TestAFailingFlushPolicyActsAsDurableAndIsLeftAlone(t *testing.T) {
	for words, code := range map[string]string{
		"ran out of fuel":        tiny.Forever,
		"trapped":                tiny.Trap,
		"answer 0, a delay":      tiny.Store(tiny.ReplyAt, -5),
		"a sync that never come": tiny.Store(tiny.ReplyAt+8, 1),
	} {
		r := newRig(t, 1)
		r.load("moody", flushing(policy.Never, false, tiny.Store(tiny.ReplyAt+8, 0)+onThreeRecords(code)))
		r.create("t", "flush.policy=moody")
		equal(t, "syncs while it works", r.syncsDuring(func() { r.write("t", 5, 10, 0) }), 0)
		equal(t, "syncs when it fails", r.syncsDuring(func() { harness.Must(t, r.produce("t", 3, 10)) }), 1)
		contains(t, r.host.Log("moody")[0].Text, words)
		// These writes it would answer, were it asked.
		equal(t, "syncs while it rests", r.syncsDuring(func() { r.write("t", 5, 10, 0) }), 5)
		r.clock.Advance(time.Second)
		equal(t, "syncs once it is asked again", r.syncsDuring(func() { r.write("t", 5, 10, 0) }), 0)
	}
}

func TestTheBinarySyncsAsItsPolicyChanges(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	s.CreateTopic("t", 1, "flush.policy=os")
	state := func() broker.FlushState {
		state, err := s.admin.FlushState(harness.Context(t), "t")
		harness.Must(t, err)
		return state
	}
	syncsOfFifty := func() int64 {
		before := state().BrokerSyncs
		for range 50 {
			s.mustProduce("t", 1, "k")
		}
		return state().BrokerSyncs - before
	}
	// A checkpoint, which is due each minute, may add one.
	if syncs := syncsOfFifty(); syncs > 1 || state().UnsyncedRecords != 50 {
		t.Errorf("under os there are %d syncs, and then %+v", syncs, state())
	}
	s.run("topic", "set", "t", "flush.policy=durable")
	equal(t, "unsynced records after the change", state().UnsyncedRecords, 0)
	if syncs := syncsOfFifty(); syncs < 50 {
		t.Errorf("under durable there are %d syncs", syncs)
	}
	s.run("topic", "set", "t", "flush.policy=interval", "flush.param.ms=20")
	s.mustProduce("t", 1, "k")
	harness.Eventually(t, "the interval's sync", func() bool { return state().UnsyncedRecords == 0 })
	contains(t, s.refused("topic", "set", "t", "flush.param.mss=1"), "only bytes, ms, records")
}
