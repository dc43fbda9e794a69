package batch

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

func numbered(codec Codec, records, valueBytes int) Batch {
	var builder Builder
	builder.Start(nil, Traits{Codec: codec, ProducerID: -1})
	for i := range records {
		builder.Add(someTime+int64(i), AppendBody(nil, fmt.Append(nil, i), make([]byte, valueBytes), nil))
	}
	return builder.Finish()
}

func TestAVisitShowsEveryRecordInBoundedRuns(t *testing.T) {
	for _, codec := range everyCodec {
		for _, count := range []int{1, runRecords, runRecords + 1, 2*runRecords + 7} {
			seen := int64(0)
			must(Visit(numbered(codec, count, 1), func(run []Record) error {
				for _, r := range run {
					if len(run) > runRecords || r.Offset != seen || r.Timestamp != someTime+seen || !bytes.Equal(r.Key, fmt.Append(nil, seen)) {
						t.Fatalf("%v: record %d, in a run of %d, is %+v", codec, seen, len(run), r)
					}
					seen++
				}
				return nil
			}))
			if seen != int64(count) {
				t.Errorf("%v: %d of %d records were shown", codec, seen, count)
			}
		}
	}
}

func TestLargeBatchesAreVisitedOneAtATime(t *testing.T) {
	large := numbered(Snappy, 1, modestBytes)
	var inside atomic.Int32
	var visitors sync.WaitGroup
	for range 3 {
		visitors.Go(func() {
			must(Visit(large, func([]Record) error {
				defer inside.Add(-1)
				if inside.Add(1) > 1 || hall.TryLock() {
					t.Error("a large batch is open outside the hall")
				}
				return nil
			}))
		})
	}
	visitors.Wait()
}

// FuzzVisit wants of a visit what a Reader finds in the same bytes.
func FuzzVisit(f *testing.F) {
	for _, codec := range everyCodec {
		f.Add([]byte(numbered(codec, 3, 20)))
	}
	f.Add([]byte(numbered(None, runRecords+1, 0)))
	f.Fuzz(func(t *testing.T, stored []byte) {
		want, wantErr := new(Reader).Records(stored, nil)
		err := Visit(stored, func(run []Record) error {
			for i := 0; i < len(run) && wantErr == nil; i++ {
				if run[i].Offset != want[0].Offset || !bytes.Equal(run[i].Body, want[0].Body) {
					t.Fatalf("got %+v, want %+v", run[i], want[0])
				}
				want = want[1:]
			}
			return nil
		})
		if (err == nil) != (wantErr == nil) || len(want) > 0 {
			t.Fatalf("the visit ends with %v and %d records unseen, and the reader with %v", err, len(want), wantErr)
		}
	})
}
