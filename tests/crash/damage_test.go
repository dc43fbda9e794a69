package crash

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/vfs"
)

const firstSegment = "/0-00000000000000000000.log"

func TestAnyDamagedByteOfASegmentCostsOneBatchAndIsReported(t *testing.T) {
	const batches, leaderEpochAt = 5, 12
	origin := newShop(t, vfs.NewSim(1), broker.Tuning{})
	segment := origin.create("t", nil) + firstSegment
	origin.fill("t", 0, batches, 8)
	origin.fill("t", 1, batches, 8)
	origin.must(origin.Close())
	size := len(oneRecord(anonymous, -1, 0, 8))
	for position := range batches * size {
		if at := position % size; at >= leaderEpochAt && at < leaderEpochAt+4 {
			continue // Kafka's format has no check for it
		}
		s := &shop{t: t, disk: origin.disk.Fork()}
		s.flip(segment, position)
		place := fmt.Sprintf("%s at byte %d:", segment, position/size*size)
		s.wantText(s.verify(), place)

		s.start()
		_, err := s.read("t", 0, 0)
		s.wantText(err, place)
		s.wantText(s.log.lines, place)
		s.must(s.Close())
		s.start()
		if err := s.produce("t", 0, oneRecord(anonymous, -1, batches, 8)); !errors.Is(err, fault.ErrDamaged) || s.numbers("t", 1) != batches {
			t.Fatalf("byte %d: the damaged partition answers %v, or the other has lost records", position, err)
		}
		s.must(s.Close())

		s.repair(segment)
		s.start()
		s.must(s.produce("t", 0, oneRecord(anonymous, -1, batches, 8)))
		if kept := s.numbers("t", 0); kept != batches {
			t.Fatalf("byte %d: %d records are left", position, kept)
		}
	}
}

func TestASegmentThatIsMissingOrShortIsNoticedThoughTheJournalAddsToIt(t *testing.T) {
	for kept, harm := range map[int]func(s *shop, segment string){
		1: func(s *shop, segment string) { s.must(s.disk.Remove(segment)) },
		2: func(s *shop, segment string) {
			s.must(vfs.WriteFile(s.disk, segment, files(s.disk, segment)[segment][:100]))
		},
	} {
		s := newShop(t, vfs.NewSim(1), broker.Tuning{BufferBytes: 1})
		segment := s.create("t", nil) + firstSegment
		s.fill("t", 0, 5, 8)
		s.must(s.Close())
		s.start()
		s.must(s.produce("t", 0, oneRecord(anonymous, -1, 5, 8)))
		s.kill()
		harm(s, segment)
		s.wantText(s.verify(), segment)
		s.start()
		s.wantText(s.log.lines, segment)
		s.kill()
		s.repair()
		if s.start(); s.numbers("t", 0) != kept {
			t.Fatalf("%d records are left, not %d", s.numbers("t", 0), kept)
		}
	}
}

func TestDamageToTheLastSyncedBatchIsNoTornTail(t *testing.T) {
	for _, flush := range []string{"durable", "interval"} {
		s := newShop(t, vfs.NewSim(1), broker.Tuning{DirectBytes: 1, DurableDirectBytes: 1})
		segment := s.create("t", catalog.Values{"flush.policy": flush}) + firstSegment
		s.fill("t", 0, 1, 8)
		s.clock.Advance(3 * time.Second)
		s.kill()
		s.flip(segment, 70)
		s.start()
		_, err := s.read("t", 0, 0)
		s.wantText(err, segment+" at byte 0")
	}
}

func TestASegmentThatCannotBeReadCanBeRepaired(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{DurableDirectBytes: 1})
	segment := s.create("t", nil) + firstSegment
	s.fill("t", 0, 3, 8)
	s.fill("t", 1, 3, 8)
	s.kill()
	s.disk.Intercept(func(op vfs.Op, name string) error {
		if op == vfs.OpRead && name == segment {
			return syscall.EIO
		}
		return nil
	})
	s.wantText(s.verify(), segment+" at byte 0")
	s.repair()
	if s.start(); s.numbers("t", 0) != 0 || s.numbers("t", 1) != 3 {
		t.Fatal("the repair kept what it could not read, or lost what it could")
	}
}

func TestAPartitionWhoseFileWasPutBackLosesNothing(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	segment := s.create("t", nil) + firstSegment
	s.fill("t", 0, 5, 8)
	s.must(s.Close())
	s.flip(segment, 70)
	s.start()
	_, _ = s.read("t", 0, 0)
	s.must(s.Close())
	s.flip(segment, 70)
	s.wantText(s.verify(), "intact now")
	s.repair()
	if s.start(); s.numbers("t", 0) != 5 {
		t.Fatal("records are lost")
	}
}

func TestARepairPutsBackALostAbortMarker(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	segment := s.create("t", nil) + firstSegment
	caller, sent := s.beginTransaction("t")
	s.must(errors.Join(s.EndTransaction(s.session, caller, false), s.Close()))
	s.flip(segment, len(sent)+70)
	s.repair(segment)
	mended := strings.Replace(segment, ".log", "-1.log", 1)
	if marker := batch.Batch(files(s.disk, mended)[mended][len(sent):]); !marker.Control() || marker.Commits() || marker.ProducerID() != caller.ID {
		t.Fatalf("the aborted record is followed by %x", marker)
	}
}

func TestDamageToTheJournalStopsTheStartUntilARepairEndsItThere(t *testing.T) {
	const name = "journal/0000000002.journal"
	for _, damaged := range []int{3, 9} { // in the middle, and in the last frame that was synced
		s := newShop(t, vfs.NewSim(1), broker.Tuning{BufferBytes: 1})
		segment := s.create("t", nil) + firstSegment
		s.fill("t", 0, 10, 8)
		s.clock.Advance(2 * time.Second)
		s.kill()
		s.flip(name, bytes.Index(files(s.disk, name)[name], fmt.Appendf(nil, "%-8d", damaged)))
		s.wantText(s.tryStart(), name+" at byte")
		s.wantText(s.verify(), name+" at byte")
		s.repair(name, segment)
		if s.start(); s.numbers("t", 0) != damaged {
			t.Fatalf("%d records are left, not %d", s.numbers("t", 0), damaged)
		}
	}
}

func TestARepairLeavesAloneWhatItCannotMend(t *testing.T) {
	for _, dir := range []string{"modules", "checkpoint"} {
		s := newShop(t, vfs.NewSim(1), broker.Tuning{})
		_, err := s.LoadPlugin(impatient, s.session, plugin, []byte("a module"))
		s.must(errors.Join(err, s.Close()))
		name := slices.Collect(maps.Keys(files(s.disk, dir)))[0]
		s.flip(name, 5)
		before := files(s.disk, ".")
		report, err := broker.Repair(s.disk)
		if s.must(err); len(report.Findings) != 1 || report.Findings[0].Repairable || !maps.EqualFunc(before, files(s.disk, "."), bytes.Equal) {
			t.Fatalf("%s: the repair found %v, or changed the disk", dir, report.Findings)
		}
		if s.wantText(report.Findings[0].Problem, name); errors.Is(s.tryStart(), fault.ErrDamaged) != (dir == "checkpoint") {
			t.Fatalf("only a damaged checkpoint should stop the start")
		}
	}
}

func TestADamagedIndexCostsNothing(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	index := strings.Replace(s.create("t", nil)+firstSegment, ".log", ".index", 1)
	s.fill("t", 0, 20, 5000)
	s.must(s.Close())
	whole := files(s.disk, index)
	if s.flip(index, 14); s.verify() != "" {
		t.Fatal("it counts as damage")
	}
	if s.repair(); !maps.EqualFunc(whole, files(s.disk, index), bytes.Equal) {
		t.Fatal("it was not rebuilt")
	}
}

// grownShop has a routed topic whose table of homes is in a file, and returns a batch of all its keys.
func grownShop(t *testing.T) (*shop, []byte) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	s.create("routed", catalog.Values{"partitioner": "sticky"})
	var bodies [][]byte
	for key := range 4200 {
		bodies = append(bodies, batch.AppendBody(nil, fmt.Append(nil, key), nil, nil))
	}
	everyKey := encode(anonymous, -1, epoch, bodies...)
	s.must(s.produce("routed", 0, slices.Clone(everyKey)))
	_ = s.GrowTopic(impatient, s.session, "routed", 3, false) // it goes on in the background
	s.clock.Advance(time.Second)
	return s, everyKey
}

// wantKeysAtHome checks that no key goes to the new partition of a grownShop.
func (s *shop) wantKeysAtHome(everyKey []byte) {
	s.t.Helper()
	s.clock.Advance(time.Second)
	s.must(s.produce("routed", 0, everyKey))
	if got, err := s.read("routed", 2, 0); err != nil || got.end > 0 {
		s.t.Fatalf("%d keys have left their homes: %v", got.end, err)
	}
}

func TestADamagedTableOfHomesIsMadeAgain(t *testing.T) {
	s, everyKey := grownShop(t)
	s.must(s.Close())
	name := slices.Collect(maps.Keys(files(s.disk, "homes")))[0]
	s.flip(name, 100)
	s.repair(name)
	s.start()
	if err := s.produce("routed", 0, slices.Clone(everyKey)); err == nil {
		t.Fatal("keys were placed without their homes")
	}
	s.wantKeysAtHome(everyKey)
}

func TestAnInterruptedRepairCanBeRunAgain(t *testing.T) {
	origin := newShop(t, vfs.NewSim(1), broker.Tuning{DurableDirectBytes: 1})
	segment := origin.create("t", nil) + firstSegment
	origin.fill("t", 0, 5, 8)
	origin.kill()
	origin.flip(segment, 70)
	for calls, interrupted := 0, true; interrupted; calls++ {
		disk := origin.disk.Fork()
		var made atomic.Int64 // files are synced side by side
		s := &shop{t: t, disk: disk}
		disk.Intercept(func(vfs.Op, string) error {
			if made.Add(1) == int64(calls)+1 {
				s.disk = disk.PowerCut()
			}
			return nil
		})
		_, _ = broker.Repair(disk)
		interrupted = s.disk != disk
		disk.Intercept(nil)
		s.repair()
		kept := slices.Collect(maps.Values(files(s.disk, "aside")))
		if s.start(); s.numbers("t", 0) != 4 || !slices.ContainsFunc(kept, func(data []byte) bool { return bytes.Equal(data, files(origin.disk, segment)[segment]) }) {
			t.Fatalf("after a cut at call %d, records or the copy are lost", calls)
		}
	}
}
