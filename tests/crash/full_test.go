package crash

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
)

func smallShop(t *testing.T) *shop {
	disk := vfs.NewSim(1)
	disk.SetCapacity(4 << 20)
	return newShop(t, disk, broker.Tuning{})
}

// fillDisk produces until it is refused, and returns how many records were taken.
func (s *shop) fillDisk(topic string, from, size int) int {
	s.t.Helper()
	for number := from; ; number++ {
		if err := s.produce(topic, 0, oneRecord(anonymous, -1, number, size)); err != nil {
			if s.wantText(err, "is full"); !errors.Is(err, kerr.KafkaStorageError) {
				s.t.Fatalf("the refusal is not retriable: %v", err)
			}
			return number
		}
		s.clock.Advance(time.Microsecond)
	}
}

// hog takes all free space, as another program might.
func (s *shop) hog() {
	file, err := s.disk.Create("hog")
	s.must(err)
	size, _ := file.Size()
	free, _, _ := s.disk.Space()
	file.Reserve(0, size+free)
	s.must(file.Truncate(size + free))
}

// commitMore commits several times more than the disk has room for, unless the journal is trimmed.
func (s *shop) commitMore(topic string) {
	s.t.Helper()
	for i := range 2000 {
		request := commitOf(readers, topic, 0, int64(i))
		request.Topics[0].Partitions[0].Metadata = fmt.Sprintf("%1000d", i)
		s.must(s.CommitOffsets(s.session, request))
		s.clock.Advance(time.Millisecond)
	}
}

func TestAFullDiskRefusesOnlyProducers(t *testing.T) {
	for _, flush := range []string{"durable", "os"} {
		for _, size := range []int{1000, 20_000} {
			t.Run(fmt.Sprint(flush, size), func(t *testing.T) {
				s := smallShop(t)
				s.create("big", catalog.Values{"flush.policy": flush, "segment.bytes": "64 KiB"})
				s.create("other", nil)
				taken := s.fillDisk("big", 0, size)
				if taken*size < 2<<20 {
					t.Fatalf("a disk of 4 MiB took only %d bytes", taken*size)
				}
				s.commitMore("big")
				s.kill()
				if s.start(); s.numbers("big", 0) != taken {
					t.Fatalf("%d records were taken, and %d are stored", taken, s.numbers("big", 0))
				}

				taken = s.fillDisk("big", taken, size)
				s.must(s.ChangeTopic(impatient, s.session, "big", broker.Proposal{Set: catalog.Values{"retention.bytes": "1 MiB"}}))
				s.clock.Advance(time.Second)
				s.must(s.ChangeTopic(impatient, s.session, "big", broker.Proposal{Unset: []string{"retention.bytes"}}))
				if s.fillDisk("big", taken, size) < taken+(1<<20)/size {
					t.Fatal("retention made no room")
				}

				s.must(s.DeleteTopic(s.session, "big"))
				s.clock.Advance(time.Second)
				s.fill("other", 0, 40, 20_000)
			})
		}
	}
}

func TestTheReserveServesWhenAnotherProgramFillsTheDisk(t *testing.T) {
	for _, end := range []func(*shop){(*shop).kill, func(s *shop) { s.must(s.Close()) }} {
		s := smallShop(t)
		s.create("t", catalog.Values{"flush.policy": "os"})
		s.create("doomed", nil)
		s.fill("t", 0, 100, 1000) // these wait in memory for their segment
		s.hog()
		taken := s.fillDisk("t", 100, 1000)
		s.commitMore("t")
		end(s)

		s.hog()
		s.start()
		s.must(s.commit(readers, "t", 0, 7))
		s.must(s.DeleteTopic(s.session, "doomed"))
		if s.fillDisk("t", taken, 1000) != taken || s.numbers("t", 0) != taken {
			t.Fatal("the full disk took or lost records")
		}
		s.must(s.disk.Remove("hog"))
		s.clock.Advance(time.Second)
		s.must(s.produce("t", 0, oneRecord(anonymous, -1, taken, 1000)))
	}
}

func TestTheDiskIsNotMeasuredForEachRequest(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	s.create("t", nil)
	s.disk.Intercept(func(op vfs.Op, _ string) error {
		if op == vfs.OpSpace {
			t.Error("the disk was measured")
		}
		return nil
	})
	s.fill("t", 0, 100, 1000)
}
