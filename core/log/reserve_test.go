package log_test

import (
	"testing"

	"weir/core/log"
	"weir/core/vfs"
)

func (s *shelf) used() int64 {
	free, total, err := s.disk.Space()
	s.check(err)
	return total - free
}

func TestOnlyABusySegmentHoldsBlocksAhead(t *testing.T) {
	const indexBytes = 16 << 10
	s := newShelf(t, 1)
	var stored int64
	for range 8 {
		stored += s.appendToEach(1)
		s.check(s.store.Settle(s.logs))
	}
	if spare := s.used() - stored; spare > indexBytes {
		t.Fatalf("a log that is synced often holds %d bytes beyond its records", spare)
	}
	others := s.used() - stored
	busy := s.appendToEach(batchesPerSegment - 8)
	stored += busy
	if spare := s.used() - stored; spare <= indexBytes || spare > busy/2+indexBytes {
		t.Fatalf("after %d bytes without a sync, the log holds %d beyond its records", busy, spare)
	}
	if reserved := s.used() - others; reserved%mebibyte != 0 {
		t.Fatalf("the reserve ends at %d, within a folio", reserved)
	}
	s.restartCleanly()
	stored += s.appendToEach(1)
	if spare := s.used() - stored; spare > indexBytes {
		t.Fatalf("a segment that has been rolled still holds %d bytes beyond its records", spare)
	}
}

func TestALateReaderKeepsNoDeletedFileOpen(t *testing.T) {
	s := newShelf(t, 1)
	pins := vfs.NewPins(s.disk)
	s.store = log.NewStore(log.Options{FS: pins, OpenFiles: 8, Parallelism: 1})
	dir := s.store.Dir("t")
	s.logs[0] = dir.NewLog(0)
	s.appendToEach(1)
	extent, err := s.logs[0].Read(log.Query{Until: 1, MaxBytes: mebibyte}, new([]byte))
	s.check(err)
	release := pins.Pin([]string{"topics/t/0-00000000000000000000.log"})
	s.check(dir.Remove(s.logs))
	s.check(extent.WithFile(func(vfs.File) error { return nil }))
	s.check(release())
	if open := s.store.OpenFiles(); open != 0 {
		t.Fatalf("%d files are open", open)
	}
}
