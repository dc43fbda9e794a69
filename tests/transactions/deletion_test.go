package transactions

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
	"weir/tests/harness"
)

func TestAbortedRecordsStayHiddenWhenDeletedDuringAFetch(t *testing.T) {
	t.Parallel()
	c := openWriter(t, "durable")
	harness.Must(t, c.broker.EndTransaction(c.session, c.caller(), false))
	harness.Must(t, errors.Join(c.produce(plainTopic, 0, "k", "later"), c.broker.EndTransaction(c.session, c.caller(), true)))
	harness.Must(t, c.broker.Close())
	c.open()
	trims := []broker.Trim{{Before: 2}}
	c.disk.Intercept(func(op vfs.Op, _ string) error {
		if op == vfs.OpRead {
			c.disk.Intercept(nil)
			c.broker.DeleteRecords(c.session, plainTopic, trims)
		}
		return nil
	})
	wanted := []broker.FetchPartition{{MaxBytes: 1 << 20, LeaderEpoch: -1}}
	request := broker.FetchRequest{MaxBytes: 1 << 20, ReadCommitted: true, Topics: []broker.FetchTopic{{Name: plainTopic, Partitions: wanted}}}
	c.broker.Fetch(t.Context(), c.broker.Connect("reader"), &request)
	equal(t, "the start of the log", trims[0].LogStart, 2)
	if !errors.Is(wanted[0].Err, kerr.OffsetOutOfRange) {
		t.Errorf("the consumer got %q and %v", c.committedIn(&wanted[0]), wanted[0].Err)
	}
}

// ledger is a history of writers whose transactions overlap on a few keys of a compacted topic.
type ledger struct {
	*world
	topic string
	// sent has each value, which starts with its key, in the order stored.
	sent     []string
	pending  map[*writer][]string
	commits  map[string]bool
	powerCut int
}

func TestCompactionKeepsWhatWasCommittedLast(t *testing.T) {
	t.Parallel()
	cuts := 0
	for seed := range 4 * *seeds {
		l := &ledger{world: newWorld(t, "durable", seed, 0, new(tally)), topic: "table", pending: map[*writer][]string{}, commits: map[string]bool{}}
		l.open()
		_, err := l.broker.CreateTopic(l.session, broker.NewTopic{Name: l.topic, Partitions: 2, Replicas: 1, Settings: catalog.Values{
			"partitioner": []string{"none", "spread"}[seed%2], "cleanup.policy": "compact", "segment.bytes": "1024",
			"max.compaction.lag.ms": "20s", "delete.retention.ms": "0",
		}})
		harness.Must(t, err)
		writers := []*writer{{world: l.world, id: "a"}, {world: l.world, id: "b"}, {world: l.world, id: "c"}}
		for _, c := range writers {
			harness.Must(t, c.init())
		}
		for range 6 {
			l.overlap(writers)
			l.checkTable()
		}
		l.clock.Advance(2 * time.Minute)
		stored, keys := l.checkTable()
		equal(t, "records once all is compacted", stored, keys)
		harness.Must(t, l.broker.Close())
		cuts += l.powerCut
	}
	if cuts == 0 {
		t.Error("no compaction met a power cut")
	}
}

// overlap ends with no transaction open.
func (l *ledger) overlap(writers []*writer) {
	for range 40 {
		switch c, draw := writers[l.random.IntN(len(writers))], l.random.IntN(10); {
		case draw < 6:
			key := l.random.IntN(12)
			value := fmt.Sprint(key, "=", len(l.sent))
			harness.Must(l.t, c.produce(l.topic, int32(key%2), fmt.Sprint(key), value))
			l.sent, l.pending[c] = append(l.sent, value), append(l.pending[c], value)
		case draw < 9:
			l.finish(c)
		default:
			l.untilCut = l.random.IntN(80)
			l.disk.Intercept(l.intercept)
			l.clock.Advance(15 * time.Second)
			if l.disk.Intercept(nil); l.found != nil {
				l.powerCut++
			}
			l.rebootIfCut()
		}
	}
	for _, c := range writers {
		l.finish(c)
	}
}

func (l *ledger) finish(c *writer) {
	if len(l.pending[c]) == 0 {
		return
	}
	commit := l.random.IntN(2) == 0
	harness.Must(l.t, l.broker.EndTransaction(l.session, c.caller(), commit))
	for _, value := range l.pending[c] {
		l.commits[value] = commit
	}
	delete(l.pending, c)
}

func (l *ledger) checkTable() (stored, keys int) {
	read := l.readCommitted(l.topic)
	uncommitted := func(value string) bool { return !l.commits[value] }
	got, want := latestByKey(read), latestByKey(slices.DeleteFunc(slices.Clone(l.sent), uncommitted))
	if slices.ContainsFunc(read, uncommitted) || !maps.Equal(got, want) {
		l.fatalf("a consumer reads %v, but the latest committed values are %v", read, want)
	}
	return len(read), len(want)
}

func latestByKey(values []string) map[string]string {
	latest := map[string]string{}
	for _, value := range values {
		key, _, _ := strings.Cut(value, "=")
		latest[key] = value
	}
	return latest
}
