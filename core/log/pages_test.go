package log_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/batch"
	"weir/core/log"
	"weir/core/vfs"
)

const (
	mebibyte     = 1 << 20
	replayBudget = 8 * mebibyte
	// Each batch has one record, and a segment has a little over 4 MiB of them.
	valueBytes, batchesPerSegment = 64 << 10, 64
)

// shelf is several logs of even batches, for tests that count the disk's traffic.
type shelf struct {
	*fixture
	logs []*log.Log
	// tasks are those that the store has asked the background for.
	tasks  []func() bool
	damage error
}

func newShelf(t *testing.T, partitions int) *shelf {
	t.Helper()
	s := &shelf{fixture: newFixture(t, 1), logs: make([]*log.Log, partitions)}
	s.open()
	t.Cleanup(func() { s.check(s.damage) })
	return s
}

func (s *shelf) open() {
	s.store = log.NewStore(log.Options{
		FS: s.disk, OpenFiles: 8, ReplayBytes: replayBudget, Parallelism: 1,
		Background: func(step func() bool) { s.tasks = append(s.tasks, step) },
		OnDamage:   func(err error) { s.damage = err },
	})
	s.store.Recovered()
	dir := s.store.Dir("t")
	for i := range s.logs {
		s.logs[i] = dir.NewLog(int32(i))
	}
}

func evenBatch() batch.Batch {
	var builder batch.Builder
	builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
	builder.Add(0, batch.AppendBody(nil, nil, make([]byte, valueBytes), nil))
	return builder.Finish()
}

// appendToEach returns the bytes that it appended.
func (s *shelf) appendToEach(batches int) (bytes int64) {
	b := evenBatch()
	for _, l := range s.logs {
		for range batches {
			end := l.Offsets().End
			b.Stamp(end, 0)
			mark := l.Append(b, log.Borrowed, end%batchesPerSegment == 0, 0)
			s.check(l.Flush())
			mark.Commit()
			bytes += int64(len(b))
		}
	}
	return bytes
}

// restartCleanly keeps the page cache.
func (s *shelf) restartCleanly() {
	var stored []byte
	for _, l := range s.logs {
		stored = l.Snapshot(stored)
	}
	s.check(s.store.Settle(s.logs))
	s.open()
	r := &kbin.Reader{Src: stored}
	for _, l := range s.logs {
		l.Restore(r)
		l.Inherit()
	}
	s.disk.TakeTraffic()
}

// eachFile visits the segments that start at offsets in [from, until).
func (s *shelf) eachFile(from, until int64, visit func(file vfs.File, size int64)) {
	for _, l := range s.logs {
		for _, segment := range l.Segments(nil) {
			if segment.Base >= from && segment.Base < until {
				file, err := s.disk.Open(fmt.Sprintf("topics/t/%d-%020d.log", l.Partition(), segment.Base))
				s.check(err)
				visit(file, segment.Bytes)
			}
		}
	}
}

func (s *shelf) evictBefore(offset int64) (bytes int64) {
	s.eachFile(0, offset, func(file vfs.File, size int64) {
		bytes += file.Cached(0, size)
		file.Evict(0, size)
	})
	return bytes
}

func (s *shelf) cached(from, until int64) (bytes int64) {
	s.eachFile(from, until, func(file vfs.File, size int64) { bytes += file.Cached(0, size) })
	return bytes
}

// fetch returns the next offset. The logs are inherited, so it reads all that it finds, to check it.
func (s *shelf) fetch(l *log.Log, from, maxBytes int64) int64 {
	extent, err := l.Read(log.Query{From: from, Until: 1 << 40, MaxBytes: maxBytes, AtLeastOne: true}, new([]byte))
	s.check(err)
	return max(extent.Next, from)
}

func (s *shelf) runTasks() {
	for _, step := range s.tasks {
		finish(step)
	}
	s.tasks = nil
}

func TestAReplayReadsTheDiskOnceAndDisplacesLittle(t *testing.T) {
	for _, c := range []struct{ partitions, batches, maxBytes int64 }{{1, 256, 1}, {2, 192, mebibyte}} {
		s := newShelf(t, int(c.partitions))
		s.appendToEach(int(c.batches))
		s.restartCleanly()
		tail := c.batches - batchesPerSegment
		cold, hot := s.evictBefore(tail), s.cached(tail, c.batches)
		for from, next := int64(0), int64(0); from < c.batches; from = next {
			for _, l := range s.logs {
				next = s.fetch(l, from, c.maxBytes)
			}
			s.runTasks()
		}
		if traffic := s.disk.TakeTraffic(); traffic.Loaded != cold {
			t.Errorf("%+v: %d cold bytes took %+v", c, cold, traffic)
		}
		if left := s.cached(0, tail); left > replayBudget+cold/20 {
			t.Errorf("%+v: the replay left %d bytes in the page cache", c, left)
		}
		if left := s.cached(tail, c.batches); left != hot {
			t.Errorf("%+v: %d bytes of the tail were cached, and now %d are", c, hot, left)
		}
	}
}

func TestAReplayEvictsNothingThatWasCachedBefore(t *testing.T) {
	const batches, page = 3 * batchesPerSegment, 4 << 10
	s := newShelf(t, 1)
	s.appendToEach(batches)
	s.restartCleanly()
	s.evictBefore(batches)
	s.eachFile(0, batches, func(file vfs.File, _ int64) {
		_, err := file.ReadAt(make([]byte, page), mebibyte+page)
		s.check(err)
	})
	for from := int64(0); from < batches; {
		from = s.fetch(s.logs[0], from, mebibyte)
	}
	s.eachFile(0, batches, func(file vfs.File, _ int64) {
		if file.Cached(mebibyte+page, page) != page {
			t.Error("a page that was cached before the replay is gone")
		}
	})
}

func TestTwoReplaysShareTheirReadsAndTheirChecks(t *testing.T) {
	const batches, lead = 3 * batchesPerSegment, 48
	s := newShelf(t, 1)
	stored := s.appendToEach(batches)
	s.restartCleanly()
	cold := s.evictBefore(batches)
	for first, second := int64(0), int64(0); second < batches; {
		if first = s.fetch(s.logs[0], first, mebibyte); first > lead {
			second = s.fetch(s.logs[0], second, mebibyte)
		}
	}
	// What is copied beyond the records is the indexes.
	if traffic := s.disk.TakeTraffic(); traffic.Loaded != cold || traffic.Copied < stored || traffic.Copied > stored+stored/100 {
		t.Errorf("%d bytes took %+v", stored, traffic)
	}
}

func TestAColdReadHasTheKernelReadAhead(t *testing.T) {
	s := newShelf(t, 1)
	s.appendToEach(2 * batchesPerSegment)
	s.restartCleanly()
	s.evictBefore(2 * batchesPerSegment)
	next := s.fetch(s.logs[0], 20, mebibyte/2)
	if ahead := s.cached(0, 2*batchesPerSegment) - (next-20)*valueBytes; ahead < mebibyte {
		t.Errorf("%d bytes are read ahead", ahead)
	}
}

func TestAReaderFarBehindNeedsNoFileForBufferedRecords(t *testing.T) {
	s := newShelf(t, 1)
	l, b := s.logs[0], evenBatch()
	for offset := range int64(16) {
		b.Stamp(offset, 0)
		l.Append(b, log.Journaled, false, 0).Commit()
	}
	if next := s.fetch(l, 0, mebibyte/2); next == 0 {
		t.Error("nothing was read")
	}
}

func TestRecentRecordsCostNoDiskReadAfterACleanRestart(t *testing.T) {
	s := newShelf(t, 2)
	s.appendToEach(2 * batchesPerSegment)
	s.restartCleanly()
	s.evictBefore(batchesPerSegment)
	s.eachFile(batchesPerSegment, 2*batchesPerSegment, func(file vfs.File, _ int64) { file.Evict(0, 2*mebibyte) })
	for _, l := range s.logs {
		s.fetch(l, batchesPerSegment+33, mebibyte)
	}
	if traffic := s.disk.TakeTraffic(); traffic.Copied == 0 || traffic.Loaded > 0 {
		t.Errorf("got %+v", traffic)
	}
}

func TestWriteBehindIsSteadyAndLeavesLittleToTheSync(t *testing.T) {
	for _, partitions := range []int{1, 32} {
		s := newShelf(t, partitions)
		var appended, writtenBack int64
		for appended < 20*mebibyte {
			bytes := s.appendToEach(1)
			start := s.store.NoteBehind(s.logs, bytes)
			if traffic := s.disk.TakeTraffic(); traffic.WrittenBack > 0 {
				t.Fatalf("%d partitions: the appender itself started %d bytes", partitions, traffic.WrittenBack)
			}
			if start {
				s.store.WriteBehind()
			}
			burst := s.disk.TakeTraffic().WrittenBack
			if appended, writtenBack = appended+bytes, writtenBack+burst; burst > 4*mebibyte || appended-writtenBack > 16*mebibyte {
				t.Fatalf("%d partitions: %d of %d bytes are written back, %d of them at once", partitions, writtenBack, appended, burst)
			}
		}
	}
}

func TestAppendersWriteBehindThemselvesOnceItLagsFar(t *testing.T) {
	s := newShelf(t, 1)
	if !s.store.NoteBehind(s.logs, 256*mebibyte) {
		t.Fatal("write-behind was not due")
	}
	bytes := s.appendToEach(batchesPerSegment + 16)
	if s.store.NoteBehind(s.logs, bytes) {
		t.Error("write-behind was started twice")
	}
	if traffic := s.disk.TakeTraffic(); traffic.WrittenBack < bytes-valueBytes {
		t.Errorf("%d bytes took %+v", bytes, traffic)
	}
}
