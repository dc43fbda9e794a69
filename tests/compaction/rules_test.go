package compaction

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
)

// large is a value that fills a segment by itself.
var large = strings.Repeat("v", 900)

func (w *world) wantOffsets(when string, want ...int64) {
	w.t.Helper()
	start, err := w.broker.ListOffset(w.session, broker.OffsetQuery{Topic: topic, LeaderEpoch: -1, Timestamp: -2})
	w.must(err)
	var got []int64
	for _, r := range w.read(start.Offset) {
		got = append(got, r.offset)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s, the log has offsets %v, not %v", when, got, want)
	}
}

func (w *world) fill(keys ...string) {
	for _, key := range keys {
		w.produce(batch.None, key, large)
	}
}

func (w *world) set(name, value string) {
	w.must(w.broker.AlterTopic(context.Background(), w.session, topic, broker.Alteration{Set: catalog.Values{name: value}}))
}

func TestTheRatioDecidesAndTheActiveSegmentIsLeftAlone(t *testing.T) {
	w := newWorld(t, 1)
	w.fill("a", "a", "b", "c", "a")
	w.clock.Advance(checkEvery)
	w.wantOffsets("with the last a in the active segment", 1, 2, 3, 4)
	w.fill("d", "e", "f")
	w.clock.Advance(checkEvery)
	w.wantOffsets("with half of the log new", 1, 2, 3, 4, 5, 6, 7)
	w.fill("g")
	w.clock.Advance(checkEvery)
	w.wantOffsets("with more than half new", 2, 3, 4, 5, 6, 7, 8)
}

func TestBothLagsHold(t *testing.T) {
	w := newWorld(t, 1, "min.compaction.lag.ms=10s", "max.compaction.lag.ms=20s", "min.cleanable.dirty.ratio=0")
	w.fill("a", "a", "a")
	w.clock.Advance(9 * time.Second)
	w.wantOffsets("before the least lag", 0, 1, 2)
	w.clock.Advance(10 * time.Second)
	w.wantOffsets("between the lags", 1, 2)
	w.clock.Advance(time.Second)
	w.wantOffsets("after the greatest lag", 2)
}

func TestATombstoneGetsItsTimeAcrossRestarts(t *testing.T) {
	w := newWorld(t, 1, "max.compaction.lag.ms=1", "delete.retention.ms=10s")
	w.produce(batch.Gzip, "a", "1", "b", "1")
	w.produce(batch.Gzip, "b", "")
	w.clock.Advance(checkEvery)
	w.restart(w.disk.Kill())
	w.clock.Advance(5 * time.Second)
	w.must(w.broker.Close())
	w.restart(w.disk.PowerCut())
	w.clock.Advance(4 * time.Second)
	w.wantOffsets("within delete.retention.ms", 0, 2)
	w.clock.Advance(2 * time.Second)
	w.wantOffsets("after delete.retention.ms", 0)
	w.restart(w.disk.Kill())
	w.produce(batch.None, "c", "1")
	w.wantOffsets("after an append to a compacted tail", 0, 3)
}

func TestACleanLogIsNotTouched(t *testing.T) {
	w := newWorld(t, 1, "min.cleanable.dirty.ratio=0")
	w.fill("a", "b", "c")
	before := w.segmentFiles()
	w.clock.Advance(checkEvery)
	if after := w.segmentFiles(); !slices.Equal(after[:len(before)], before) || len(after) != 3 {
		t.Errorf("with nothing to remove, %v became %v", before, after)
	}
	w.disk.Intercept(func(op vfs.Op, name string) error {
		if strings.HasPrefix(name, "topics") {
			t.Errorf("an idle broker did this: %s %s", op, name)
		}
		return nil
	})
	w.clock.Advance(time.Hour)
}

func TestCompactionDoesNotFillTheDisk(t *testing.T) {
	w := newWorld(t, 1)
	w.fill("a", "a", "b")
	const capacity = 64 << 20 // the broker has reserved 32 MiB
	w.disk.SetCapacity(capacity)
	free, _, err := w.disk.Space()
	w.must(err)
	other, err := w.disk.Create("other")
	w.must(errors.Join(err, other.Truncate(free-capacity/20)))
	w.clock.Advance(3 * checkEvery)
	w.wantOffsets("while the disk is nearly full", 0, 1, 2)
	if files := w.segmentFiles(); len(files) != 3 || w.broker.Err() != nil {
		t.Fatalf("the failure left %v, and %v", files, w.broker.Err())
	}
	w.must(other.Truncate(0))
	w.clock.Advance(checkEvery)
	w.wantOffsets("with room again", 1, 2)
}

// The interceptor runs in the middle of a rewrite, so these calls would hang if that held a lock.
func TestARewriteLetsOthersWork(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*world)
		want      []int64
	}{
		"produce": {func(w *world) { w.fill("c") }, []int64{1, 2, 3}},
		"delete records": {func(w *world) {
			w.broker.DeleteRecords(w.session, topic, []broker.Trim{{Before: 2}})
		}, []int64{2}},
		"stop compacting": {func(w *world) { w.set("cleanup.policy", "delete") }, []int64{0, 1, 2}},
	} {
		w := newWorld(t, 1, "cleanup.policy=compact,delete")
		w.fill("a", "a", "b")
		w.disk.Intercept(func(op vfs.Op, file string) error {
			if op == vfs.OpSync && strings.HasSuffix(file, "0-1.log") {
				w.disk.Intercept(nil)
				c.meanwhile(w)
			}
			return nil
		})
		w.clock.Advance(checkEvery)
		w.wantOffsets(name, c.want...)
		w.restart(w.disk.PowerCut())
		w.wantOffsets(name+" and a power cut", c.want...)
	}
}

func TestRetentionNeedsDelete(t *testing.T) {
	for policy, want := range map[string][]int64{"compact": {0, 1}, "": {0, 1}, "compact,delete": nil} {
		w := newWorld(t, 1, "cleanup.policy="+policy, "retention.ms=1s")
		w.fill("a", "b")
		w.clock.Advance(time.Minute)
		w.wantOffsets("under cleanup.policy="+policy, want...)
	}
}

func TestDeletedRecordsStayDeleted(t *testing.T) {
	w := newWorld(t, 1, "cleanup.policy=delete", "flush.policy=os")
	w.fill("a", "b")
	w.produce(batch.None, "c", large[:200])
	w.clock = clock.NewSim(w.clock.Now().Add(-time.Minute)) // for an older timestamp
	w.produce(batch.None, "d", "1")
	trims := []broker.Trim{{Before: 3}}
	w.broker.DeleteRecords(w.session, topic, trims)
	w.must(trims[0].Err)
	newest, err := w.broker.ListOffset(w.session, broker.OffsetQuery{Topic: topic, LeaderEpoch: -1, Timestamp: -3})
	if w.must(err); newest.Offset != 3 {
		t.Errorf("the newest record is at %d, though only 3 is left", newest.Offset)
	}
	w.restart(w.disk.PowerCut())
	if start, err := w.broker.ListOffset(w.session, broker.OffsetQuery{Topic: topic, LeaderEpoch: -1, Timestamp: -2}); start.Offset != 3 {
		t.Errorf("after a power cut the log starts at %d: %v", start.Offset, err)
	}
}

func TestFilesWaitOutTheirDelay(t *testing.T) {
	w := newWorld(t, 1, "cleanup.policy=delete", "file.delete.delay.ms=2m")
	w.fill("a", "b", "c")
	for _, c := range []struct {
		before int64
		then   func()
		files  int
	}{
		{1, func() { w.clock.Advance(2 * time.Minute) }, 3},
		{1, func() { w.clock.Advance(time.Minute) }, 2},
		{2, func() { w.clock.Advance(time.Minute); w.must(w.broker.Close()) }, 1},
	} {
		w.broker.DeleteRecords(w.session, topic, []broker.Trim{{Before: c.before}})
		if c.then(); len(w.segmentFiles()) != c.files {
			t.Fatalf("there are %v, not %d files", w.segmentFiles(), c.files)
		}
	}
}

func TestSettingsThatRollSegments(t *testing.T) {
	for _, c := range []struct {
		settings    []string
		least, most int
	}{
		{[]string{"segment.ms=10s"}, 10, 10},
		{[]string{"segment.ms=10s", "segment.jitter.ms=10s"}, 13, 50},
		{[]string{"index.interval.bytes=0", "segment.index.bytes=240"}, 10, 10},
		{[]string{"index.interval.bytes=1 MiB", "segment.index.bytes=240"}, 1, 1},
	} {
		w := newWorld(t, 1, append(c.settings, "cleanup.policy=delete", "segment.bytes=1 MiB")...)
		for range 110 {
			w.produce(batch.None, "a", "1")
			w.clock.Advance(time.Second)
		}
		w.must(w.broker.Close())
		if files := len(w.segmentFiles()); files < c.least || files > c.most {
			t.Errorf("%v gives %d segments, not %d to %d", c.settings, files, c.least, c.most)
		}
	}
}
