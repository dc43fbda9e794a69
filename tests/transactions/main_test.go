// Package transactions checks transactions: through the wire with real clients, and in process under power cuts.
package transactions

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/txn"
	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// sentBatch returns what a producer would send for one record, in a transaction unless it is txn.NoProducer.
func sentBatch(p txn.Producer, sequence int32, key, value string, now time.Time) []byte {
	const checksumAt, attributesAt, sequenceAt = 17, 21, 53
	var builder batch.Builder
	builder.Start(nil, batch.Traits{Transactional: p != txn.NoProducer, ProducerID: p.ID, ProducerEpoch: p.Epoch})
	builder.Add(now.UnixMilli(), batch.AppendBody(nil, []byte(key), []byte(value), nil))
	sent := builder.Finish()
	binary.BigEndian.PutUint32(sent[sequenceAt:], uint32(sequence))
	binary.BigEndian.PutUint32(sent[checksumAt:], crc32.Checksum(sent[attributesAt:], crc32.MakeTable(crc32.Castagnoli)))
	return sent
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
