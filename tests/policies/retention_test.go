package policies

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/broker"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

// valueBytes makes a batch of one record 1,000 bytes long.
const valueBytes = 930

func TestAQueueKeepsWhatAnyGroupHasNotRead(t *testing.T) {
	r := newRig(t, 1)
	r.create("q", "retention.policy=consumed", "retention.ms=1", "retention.bytes=0")
	r.write("q", 20, 100, 0)
	startAfterSweep := func() int64 {
		r.clock.Advance(sweepEvery)
		return r.start("q")
	}
	equal(t, "the start with no group", startAfterSweep(), 0)
	r.commit("slow", "q", 5)
	r.commit("quick", "q", 15)
	equal(t, "the start with two groups", startAfterSweep(), 5)
	for range 8 { // past the time at which offsets expire, with only one group at work
		r.clock.Advance(24 * time.Hour)
		r.commit("quick", "q", 15)
	}
	equal(t, "the start after a week", startAfterSweep(), 5)
	equal(t, "reading before it", errors.Is(r.fetch("q", 4).Err, kerr.OffsetOutOfRange), true)
	harness.Must(t, errors.Join(r.DeleteGroups(r.session, []string{"slow"})...))
	equal(t, "the start without the slow one", startAfterSweep(), 15)
	r.set("q", "retention.param.max.ms=777600000")
	equal(t, "the start before max.ms", startAfterSweep(), 15)
	r.clock.Advance(24 * time.Hour)
	equal(t, "the start after max.ms", startAfterSweep(), 20)
}

// fill produces until the topic is full, and returns how many batches it took.
func (r *rig) fill(topic string) (taken int) {
	r.t.Helper()
	for ; taken < 1000; taken++ {
		if err := r.produce(topic, 1, valueBytes); err != nil {
			equal(r.t, "the error is POLICY_VIOLATION", errors.Is(err, kerr.PolicyViolation), true)
			contains(r.t, err.Error(), "partition 0 of topic "+topic+" is full")
			return taken
		}
	}
	r.t.Fatal("the topic never fills")
	return 0
}

func TestTheCapBitesAndLiftsAtOnce(t *testing.T) {
	r := newRig(t, 1)
	r.create("q", "retention.policy=consumed", "retention.param.max.bytes=100000")
	r.create("other")
	equal(t, "batches taken at first", r.fill("q"), 100)
	request := r.send(1, 10, "q", "other")
	request.Wait()
	harness.Must(t, request.Topics[1].Batches[0].Err)

	r.open(r.disk.Kill())
	equal(t, "batches taken after a restart", r.fill("q"), 0)
	r.commit("g", "q", 7)
	equal(t, "batches taken after a commit", r.fill("q"), 7)
	r.clock.Advance(2 * sweepEvery)
	equal(t, "batches taken after a sweep", r.fill("q"), 0)
	equal(t, "the start", r.start("q"), 7)
	r.set("q", "retention.param.max.bytes=110000")
	equal(t, "batches taken after a raise", r.fill("q"), 10)
	r.commit("g", "q", 117)
	equal(t, "batches taken once all is read", r.fill("q"), 110)

	r.open(r.disk.PowerCut())
	start, end := r.bounds("q")
	equal(t, "the bounds after a power cut", [2]int64{start, end}, [2]int64{117, 227})
	r.set("q", "retention.policy=kafka")
	r.write("q", 5, valueBytes, 0)
}

func TestDroppingUnreadRecordsRefusesNobodyAndBoundsTheDisk(t *testing.T) {
	const capBytes = 200_000
	r := newRig(t, 1)
	r.create("q", "retention.policy=consumed", "retention.param.max.bytes=200000", "retention.param.drop.unread=true")
	// All of these are in flight at once, and larger than the cap.
	for _, request := range []*broker.ProduceRequest{r.send(300, valueBytes, "q"), r.send(300, valueBytes, "q"), r.send(300, valueBytes, "q")} {
		request.Wait()
		harness.Must(t, request.Topics[0].Batches[0].Err)
	}
	r.write("q", 1000, valueBytes, 0)
	r.clock.Advance(2 * time.Second)
	if start, end := r.bounds("q"); end-start < 170 || end-start > 201 || r.storedBytes() > capBytes*5/4 {
		t.Errorf("the queue holds offsets %d to %d, in %d bytes", start, end, r.storedBytes())
	}
}

func TestAQueueFreesTheDiskAsItIsRead(t *testing.T) {
	const batches, batchBytes = 200, 64 << 10
	r := newRig(t, 1)
	r.create("q", "retention.policy=consumed", "flush.policy=os")
	r.write("q", batches, batchBytes, 0)
	for _, unread := range []int64{batches, batches / 2, batches / 10, 0} {
		r.commit("g", "q", batches-unread)
		r.clock.Advance(sweepEvery)
		if stored, needed := r.storedBytes(), unread*batchBytes; stored < needed || stored > needed+min(needed, batches*batchBytes/7) {
			t.Fatalf("%d bytes are stored for %d unread", stored, needed)
		}
	}
}

func TestRetentionAnswersAreClamped(t *testing.T) {
	r := newRig(t, 1)
	r.load("mine", retaining(3, -7, ""))
	r.load("slow", flushing(time.Hour, true, ""))
	r.create("t", "retention.policy=mine")
	r.write("t", 10, 100, 0)
	r.clock.Advance(sweepEvery)
	r.load("mine", retaining(math.MinInt64, 0, ""))
	r.clock.Advance(sweepEvery)
	equal(t, "the start after an answer below it", r.start("t"), 3)

	r.set("t", "flush.policy=slow")
	r.clock.Advance(sweepEvery - time.Second)
	r.load("mine", retaining(math.MaxInt64, 0, ""))
	request := r.send(1, 100, "t")
	r.clock.Advance(5 * time.Second) // the sweep comes while that record waits for its sync
	request.Wait()
	start, end := r.bounds("t")
	equal(t, "the bounds after an answer past the end", [2]int64{start, end}, [2]int64{10, 11})
}

func TestAFailingRetentionPolicyDeletesNothing(t *testing.T) {
	r := newRig(t, 1)
	r.create("t")
	r.write("t", 7, 100, 0)
	r.load("moody", retaining(math.MaxInt64, 1, tiny.When(tiny.RequestAt+16, 7, tiny.Forever))) // if the partition ends at 7
	plan, err := r.PlanChange(t.Context(), r.session, "t", broker.Proposal{Set: values([]string{"retention.policy=moody"})})
	harness.Must(t, err)
	contains(t, plan.Deletion.Failure, `plugin "moody"`, "ran out of fuel")
	r.set("t", "retention.policy=moody")
	r.clock.Advance(sweepEvery)
	r.write("t", 3, 100, 0)
	start, end := r.bounds("t")
	equal(t, "the bounds", [2]int64{start, end}, [2]int64{0, 10})
}

func TestAQueueThroughTheBinary(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	s.CreateTopic("q", 1)
	for range 30 {
		s.mustProduce("q", 10, "k")
	}
	commit := func(offset int64) {
		var offsets kadm.Offsets
		offsets.AddOffset("q", 0, offset, -1)
		harness.Must(t, s.Kadm().CommitAllOffsets(harness.Context(t), "g", offsets))
	}
	commit(100)
	contains(t, s.run("topic", "plan", "q", "retention.bytes=0"), "kafka would delete 300 records", "has not yet read 200")
	queue := []string{"q", "retention.policy=consumed", "retention.param.max.bytes=15000"}
	contains(t, s.run(append([]string{"topic", "plan"}, queue...)...), "consumed would delete 100 records", "refused on 1 partition")
	equal(t, "records after the plans", len(s.Stored("q")), 300)

	s.run(append([]string{"topic", "set"}, queue...)...)
	message, err := s.produce("q", batchOf(1, nil, nil, time.Now()))
	equal(t, "the error", err, error(kerr.PolicyViolation))
	contains(t, message, "is full", "caps it at 15000")
	// An idempotent producer reports the refusal, and goes on once there is room.
	client, record := s.Client(), func() *kgo.Record { return &kgo.Record{Topic: "q"} }
	equal(t, "a client's error", errors.Is(client.ProduceSync(harness.Context(t), record()).FirstErr(), kerr.PolicyViolation), true)
	commit(250)
	harness.Must(t, client.ProduceSync(harness.Context(t), record()).FirstErr())
	equal(t, "records at the end", len(s.Stored("q")), 51)
}
