package route

import (
	"slices"
	"testing"

	"weir/core/batch"
)

// A release counts runs, so recovery must part the records into the same runs, whatever tells them apart.
func TestRecoveryPartsHeldRecordsIntoTheSameRuns(t *testing.T) {
	traits := []batch.Traits{
		{}, {Level: 3}, {}, {Codec: batch.Zstd}, {}, {Transactional: true}, {}, {LogAppendTime: true}, {}, {ProducerID: 1}, {}, {ProducerEpoch: 1},
	}
	var live Aligner
	key, from := []byte("k"), live.sender(Origin{ProducerID: 7})
	for position, each := range traits {
		live.writeHold(key, position, &run{sender: from, traits: each}, heldRecord{body: []byte{2, 'k', 0, 0}})
	}
	for name, entry := range map[string][]byte{"entry": live.entry, "snapshot": live.Snapshot()} {
		var recovered Aligner
		if err := recovered.Apply(entry); err != nil {
			t.Fatal(err)
		}
		var got []batch.Traits
		for _, r := range recovered.queues[string(key)].runs {
			got = append(got, r.traits)
		}
		if !slices.Equal(got, traits) {
			t.Errorf("the %s gives runs of %v; want %v", name, got, traits)
		}
	}
}
