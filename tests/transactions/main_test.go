// Package transactions checks transactions: through the wire with real clients, and in process under power cuts.
package transactions

import (
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/txn"
	"weir/tests/harness"
	"weir/tests/harness/raw"
)

func TestMain(m *testing.M) { harness.Main(m) }

// sentBatch returns what a producer would send for one record, in a transaction unless it is txn.NoProducer.
func sentBatch(p txn.Producer, sequence int32, key, value string, now time.Time) []byte {
	var builder batch.Builder
	builder.Start(nil, batch.Traits{Transactional: p != txn.NoProducer, ProducerID: p.ID, ProducerEpoch: p.Epoch})
	builder.Add(now.UnixMilli(), batch.AppendBody(nil, []byte(key), []byte(value), nil))
	return raw.Numbered(builder.Finish(), sequence)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
