package languages

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/protocol/admin"
	"weir/tests/harness"
)

// topic is the one topic of a workspace's broker.
const topic = "orders"

func keyed(keys ...string) (records []*kgo.Record) {
	for _, key := range keys {
		records = append(records, &kgo.Record{Key: []byte(key)})
	}
	return records
}

func numbered(prefix string, count int) (keys []string) {
	for i := range count {
		keys = append(keys, fmt.Sprint(prefix, i))
	}
	return keys
}

func (w *workspace) producer() *kgo.Client {
	return w.broker.Client(kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))
}

// wantRouted sends records, and checks where each is stored.
func (w *workspace) wantRouted(records []*kgo.Record, partitionOf func(*kgo.Record) int) {
	w.t.Helper()
	harness.Must(w.t, w.producer().ProduceSync(harness.Context(w.t), records...).FirstErr())
	stored := w.broker.Stored(topic)
	if len(stored) != len(records) {
		w.t.Fatalf("%d records are stored, not %d", len(stored), len(records))
	}
	for _, record := range stored {
		if want := partitionOf(record); int(record.Partition) != want {
			w.t.Fatalf("%q %q is on partition %d, not %d", record.Key, record.Value, record.Partition, want)
		}
	}
}

// wantHeld checks that the flush policy holds a lone record's acknowledgement for delay, as no bundled policy does.
// A sync that the broker makes for its own reasons may release one early, so it has a few tries.
func (w *workspace) wantHeld(delay time.Duration) {
	w.t.Helper()
	client := w.producer()
	send := func() time.Duration {
		began := time.Now()
		harness.Must(w.t, client.ProduceSync(harness.Context(w.t), kgo.StringRecord("small")).FirstErr())
		return time.Since(began)
	}
	send() // also connects
	for range 5 {
		if send() >= delay {
			return
		}
	}
	w.t.Errorf("no acknowledgement was held for %v", delay)
}

// fill sends count records, each of which takes a segment of 1 KiB for itself.
func (w *workspace) fill(count int) {
	w.t.Helper()
	client := w.producer()
	for range count {
		harness.Must(w.t, client.ProduceSync(harness.Context(w.t), kgo.SliceRecord(make([]byte, 2000))).FirstErr())
	}
}

// awaitRetention waits until the broker has acted on an answer that plugin gave about the log as it is now.
func (w *workspace) awaitRetention(plugin string) {
	w.t.Helper()
	calls := func() (count int64) {
		listings, err := admin.Client{Addr: w.broker.Admin}.Plugins(harness.Context(w.t))
		harness.Must(w.t, err)
		for _, listing := range listings {
			if listing.Name == plugin && listing.Work != nil {
				count += listing.Work.Calls
			}
		}
		return count
	}
	// The first call may have begun already, and only the third shows that the second was acted on.
	enough := calls() + 3
	harness.Eventually(w.t, "the broker asks "+plugin, func() bool { return calls() >= enough })
}

// wantStart waits until retention has moved the log start offset to start, and no further.
func (w *workspace) wantStart(start int64) {
	w.t.Helper()
	harness.Eventually(w.t, fmt.Sprint("the log starts at ", start), func() bool {
		starts, _ := w.broker.Bounds(topic)
		if starts[0] > start {
			w.t.Fatalf("the log starts at %d, past %d", starts[0], start)
		}
		return starts[0] == start
	})
}
