package log_test

import (
	"encoding/binary"
	"errors"
	"testing"

	"weir/core/batch"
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

func TestAWrongOffsetIsFoundWhereOneCheckEndsAndTheNextBegins(t *testing.T) {
	const records = 10
	for name, valueBytes := range map[string]int{"by the reader": 2000, "ahead of it": 20_000} {
		f := newFixture(t, 1)
		var builder batch.Builder
		builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
		for range records {
			builder.Add(0, batch.AppendBody(nil, nil, make([]byte, valueBytes), nil))
		}
		b := batch.Batch(builder.Finish())
		for i := range int64(4) {
			b.Stamp(i*records, 0)
			f.log.Append(b, log.Journaled, false, 0).Commit()
		}
		f.restart()
		f.log.Inherit()
		file, err := f.disk.Open("topics/t/0-00000000000000000000.log")
		f.check(err)
		size := int64(len(b))
		_, err = file.WriteAt(binary.BigEndian.AppendUint64(nil, records-2), size)
		f.check(err)
		_, err = f.read(log.Query{Until: records, MaxBytes: size})
		f.check(err)
		if _, err := f.read(log.Query{Until: 2 * records, MaxBytes: 2 * size}); !errors.Is(err, fault.ErrDamaged) {
			t.Errorf("checked %s: got %v", name, err)
		}
	}
}
