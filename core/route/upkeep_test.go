package route

import (
	"testing"
	"time"
)

func TestPassingProducersCrowdOutOnlyTheIdlest(t *testing.T) {
	const passing = 100_000
	var a Aligner
	now := time.Unix(1_800_000_000, 0)
	holding, busy := a.sender(Origin{ProducerID: 0}), a.sender(Origin{ProducerID: 1})
	holding.held = 1
	for connection := range int64(passing) {
		now = now.Add(time.Millisecond)
		busy.lastSeen, a.sender(Origin{ProducerID: -1, Connection: connection}).lastSeen = now, now
	}
	if len(a.senders) > passing*2/3 {
		t.Errorf("%d producers are remembered", len(a.senders))
	}
	if a.sender(holding.Origin) != holding || a.sender(busy.Origin) != busy {
		t.Error("a producer that is busy, or has records held, was forgotten")
	}
}
