package txn

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/clock"
	"weir/core/journal"
)

type noJournal struct{}

func (noJournal) Write([]byte) journal.Commit { return nothingWritten{} }

func TestAnExhaustedEpochBringsANewProducerID(t *testing.T) {
	for _, open := range []bool{false, true} {
		ids := int64(0)
		c := New(Options{Clock: clock.NewSim(time.Unix(1, 0)), Journal: noJournal{}, MaxTimeoutMillis: 1, MaxIDs: 1, MaxBytes: 1 << 20, NewID: func() int64 { ids++; return ids }})
		bump := func(from Producer) Producer {
			for {
				grant, err := c.Init(Caller{"id", from}, 1)
				if err != nil {
					t.Fatal(err)
				}
				if grant.Ending == nil {
					return grant.Producer
				}
				c.Decide(grant.Ending)
				c.Complete(grant.Ending)
			}
		}
		last := NoProducer
		for range lastEpoch {
			last = bump(last)
		}
		if open {
			if _, err := c.AddLanes(Caller{"id", last}, []Lane{{}}); err != nil {
				t.Fatal(err)
			}
		}
		if next, again := bump(last), bump(last); last != (Producer{1, lastEpoch - 1}) || next != (Producer{2, 0}) || again != next {
			t.Errorf("after %v came %v, and on a retry %v", last, next, again)
		}
		if err := c.Admit(last, Lane{}); !errors.Is(err, kerr.InvalidProducerIDMapping) {
			t.Errorf("a batch under the old id: %v", err)
		}
	}
}
