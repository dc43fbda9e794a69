package log_test

import (
	"errors"
	"testing"

	"weir/core/fault"
	"weir/core/log"
	"weir/core/vfs"
)

func TestAReplayFindsItsNextBytesChecked(t *testing.T) {
	const partitions, readBytes = 5, mebibyte / 2
	s := newShelf(t, partitions)
	stored := s.appendToEach(batchesPerSegment)
	s.restartCleanly()
	var byReaders, ahead int64
	for from, next := int64(0), int64(0); from < batchesPerSegment; from = next {
		for _, l := range s.logs {
			next = s.fetch(l, from, readBytes)
		}
		byReaders += s.disk.TakeTraffic().Copied
		s.runTasks()
		ahead += s.disk.TakeTraffic().Copied
	}
	if byReaders > partitions*readBytes+stored/100 || byReaders+ahead < stored || byReaders+ahead > stored+stored/100 {
		t.Errorf("of %d bytes, the readers checked %d and the background %d", stored, byReaders, ahead)
	}
}

func TestNoDamagedBatchIsServedWhoeverChecksIt(t *testing.T) {
	const offsetsLastByte, inTheValue = 7, 1000
	size := int64(len(evenBatch()))
	for damaged := int64(5); damaged < 17; damaged++ {
		for _, at := range []int64{offsetsLastByte, inTheValue} {
			s := newShelf(t, 1)
			s.appendToEach(24)
			s.restartCleanly()
			s.eachFile(0, 1, func(file vfs.File, _ int64) {
				_, err := file.WriteAt([]byte{byte(damaged + 1 - damaged%2*2)}, damaged*size+at)
				s.check(err)
			})
			var extent log.Extent
			var err error
			for err == nil {
				if extent.Next > damaged {
					t.Fatalf("batch %d was served with byte %d changed", damaged, at)
				}
				extent, err = s.logs[0].Read(log.Query{From: extent.Next, Until: 24, MaxBytes: 4 * size}, new([]byte))
				if damaged%3 > 0 {
					s.runTasks()
				}
			}
			if !errors.Is(err, fault.ErrDamaged) || s.damage == nil {
				t.Fatalf("batch %d, byte %d: got %v, and %v was reported", damaged, at, err, s.damage)
			}
			s.damage = nil
		}
	}
}
