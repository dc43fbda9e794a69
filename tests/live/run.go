package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
)

const (
	// FullRate is how many records a second the producer is given where the machine is not shared.
	FullRate = 30_000
	// promptly is how often a client looks for news when the case is not about its waiting.
	promptly = 200 * time.Millisecond
	// patientSettle is just short of the longest that any record is held.
	patientSettle = "lane.settle.ms=25000"
)

// Outcome is what the two groups of a case were given.
type Outcome struct {
	Live, Replay order.Report
	// Moved counts the keys that were read from more than one partition.
	Moved int
}

// run is one case under way. Its context ends at the first failure of a client.
type run struct {
	t          *testing.T
	ctx        context.Context
	fail       context.CancelCauseFunc
	broker     harness.Endpoint
	admin      *kadm.Client
	client     Client
	topic      string
	partitions int32
	feed       *feed
}

// Check runs the case on a Weir of its own, and fails the test unless key order held.
//
// The promise has a limit: a producer must not leave old records in its buffer for longer than lane.settle.ms. On a
// starved machine it may. If the broker reports just that, the case follows its advice and runs once more.
func (c Case) Check(t *testing.T, client Client, rate int) {
	t.Helper()
	broker := harness.Start(t)
	outcome := c.Run(t, broker.Addr, client, rate)
	disorder, loss := outcome.Live.OutOfOrder+outcome.Replay.OutOfOrder, outcome.Live.Lost+outcome.Replay.Lost
	if disorder > 0 && loss == 0 && strings.Contains(broker.Log(), "raise lane.settle.ms") {
		t.Logf("the producer stalled for longer than lane.settle.ms: running again with %s", patientSettle)
		c.settings = append(slices.Clone(c.settings), patientSettle)
		outcome = c.Run(t, harness.Start(t).Addr, client, rate)
	}
	// A group that rebalances may be given a record again.
	for name, report := range map[string]order.Report{"live": outcome.Live, "on replay": outcome.Replay} {
		if report.Repeated = 0; !report.Clean() {
			t.Errorf("broken promise %s: %v", name, report)
		}
	}
	if (outcome.Moved == 0) != c.keysStay {
		t.Errorf("%d keys moved, but the case says that keys stay: %v", outcome.Moved, c.keysStay)
	}
}

// Run takes a new topic through the case, and then has a new group read it. It fails the test if a record fails, a
// member is evicted or the producer does not learn of a growth.
func (c Case) Run(t *testing.T, addr string, client Client, rate int) (outcome Outcome) {
	t.Helper()
	r := &run{t: t, broker: harness.At(t, addr), client: client, topic: c.Name, partitions: c.partitions}
	r.ctx, r.fail = context.WithCancelCause(t.Context())
	r.admin, r.feed = r.broker.Kadm(), &feed{checker: newChecker(0), rate: rate}
	r.broker.CreateTopic(r.topic, c.partitions, c.settings...)

	job, probes := groupJob{pulse: promptly}, 0
	if c.latest {
		job = groupJob{latest: true}
	}
	// Unless the case is a long one, the slow member cannot keep up with its share.
	slowRate := rate / 4
	if c.long {
		slowRate = FullRate
	}
	live := r.startGroup("live", r.feed.checker, slowRate, job)
	joined := live.awaitMembers()
	if c.latest {
		probes = live.awaitPositions()
	}
	r.produceThrough(c)
	outcome.Live = live.drain()
	if outcome.Live.Lost == 0 {
		if remaining := live.awaitMembers(); !slices.Equal(joined, remaining) {
			t.Errorf("a member was evicted: the group had %v, and has %v", joined, remaining)
		}
	}
	live.stop()

	made := r.feed.checker.Made()
	replay := r.startGroup("replay", newChecker(made), 2*slowRate, groupJob{pulse: promptly})
	outcome.Replay = replay.drain()
	replay.stop()
	outcome.Moved = len(replay.moved)
	if stored := r.stored(0); stored != made+probes {
		t.Errorf("the topic holds %d records, but %d were sent", stored, made+probes)
	}
	t.Logf("%d records at %.0f a second; %d keys moved; live: %v; replay: %v", made, r.feed.now().rate(), outcome.Moved, outcome.Live, outcome.Replay)
	return outcome
}

// produceThrough keeps the producer running from before the case's changes until after them.
func (r *run) produceThrough(c Case) {
	r.t.Helper()
	records := make(chan []order.Record)
	feeding, enough := context.WithCancel(r.ctx)
	defer enough()
	go r.feed.run(feeding, r.ctx, records)
	wait := r.start("producer", func() error {
		return r.client.produce(r.ctx, producerJob{
			addr: r.broker.Addr, topic: r.topic, refresh: cmp.Or(c.refresh, promptly), backlog: c.backlog,
			records: records, acknowledged: r.feed.acknowledged,
		})
	})
	r.await("the producer starts", func() bool { return r.feed.now().acknowledged > 0 })
	r.carryOn(time.Second)
	c.change(r)
	r.carryOn(time.Second)
	enough()
	wait()
	if made, acknowledged := r.feed.checker.Made(), r.feed.now().acknowledged; acknowledged != made {
		r.t.Errorf("%d of %d records were acknowledged", acknowledged, made)
	}
}

// start runs a client in the background, and returns a function that waits for it to end well.
func (r *run) start(name string, client func() error) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := client(); err != nil {
			r.fail(fmt.Errorf("the %s failed: %w", name, err))
		}
	}()
	r.t.Cleanup(func() { <-done })
	return func() {
		r.t.Helper()
		r.await("the "+name+" ends", func() bool {
			select {
			case <-done:
				return context.Cause(r.ctx) == nil
			default:
				return false
			}
		})
	}
}

// await is harness.Eventually, but fails as soon as a client does.
func (r *run) await(what string, ok func() bool) {
	r.t.Helper()
	harness.Eventually(r.t, what, func() bool {
		harness.Must(r.t, context.Cause(r.ctx))
		return ok()
	})
}

// carryOn lets the producer run for a time, and at least until it has sent something new for every key.
func (r *run) carryOn(least time.Duration) {
	r.t.Helper()
	wanted := r.feed.checker.Made() + len(keys)
	time.Sleep(least)
	r.await("the producer carries on", func() bool { return r.feed.now().acknowledged >= wanted })
}

// stored counts the records on the partitions from first up.
func (r *run) stored(first int) (records int) {
	r.t.Helper()
	_, ends := r.broker.Bounds(r.topic)
	for _, end := range ends[first:] {
		records += int(end)
	}
	return records
}

func (r *run) set(setting, value string) {
	r.t.Helper()
	harness.Must(r.t, franzgo.Driver.Admin.Set(r.ctx, driver.Topic{Addr: r.broker.Addr, Name: r.topic}, setting, value))
}

func (r *run) grow(partitions int32) {
	r.t.Helper()
	harness.Must(r.t, franzgo.Driver.Admin.Grow(r.ctx, driver.Topic{Addr: r.broker.Addr, Name: r.topic}, partitions))
	r.partitions = partitions
}

// growAndTell grows the topic, and returns how long the producer then took to use the last partition.
func (r *run) growAndTell(partitions int32) time.Duration {
	r.t.Helper()
	r.grow(partitions)
	cut := time.Now()
	r.await("the producer learns the new count", func() bool { return r.feed.now().lanes == partitions })
	delay := time.Since(cut)
	r.t.Logf("the producer used %d partitions %v after the cut, with %d records unacknowledged",
		partitions, delay.Round(time.Millisecond), r.unacknowledged())
	return delay
}

func (r *run) unacknowledged() int {
	acknowledged := r.feed.now().acknowledged
	return r.feed.checker.Made() - acknowledged
}
