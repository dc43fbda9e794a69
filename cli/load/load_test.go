package load

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestPercentilesAreAtMostOnePercentHigh(t *testing.T) {
	var h histogram
	if h.latency() != nil {
		t.Error("no durations have a latency")
	}
	for i := range 10_000 {
		h.add(time.Duration(i+1) * time.Millisecond)
	}
	got := h.latency()
	for want, got := range map[float64]float64{5000: got.P50, 9000: got.P90, 9900: got.P99, 9990: got.P999, 10_000: got.Max} {
		if got < want || got > want*growth {
			t.Errorf("got %v ms for %v", got, want)
		}
	}
	h.add(-1)
	if h.add(math.MaxInt64); h.latency().Max < math.MaxInt64/1e6 {
		t.Errorf("the longest duration counts as %v ms", h.latency().Max)
	}
}

func TestKeysFollowTheirDistribution(t *testing.T) {
	for distribution, share := range map[string][2]int{"uniform": {60, 140}, "sequential": {100, 100}, "zipf": {15_000, 21_000}} {
		next, counts := Plan{Keys: 1000, Distribution: distribution}.keyPicker(rand.New(rand.NewPCG(1, 2))), map[string]int{}
		for range 100_000 {
			counts[string(next())]++
		}
		if first := counts["key-0"]; first < share[0] || first > share[1] || counts["key-999"] == 0 || counts["key-1000"] > 0 {
			t.Errorf("%s gives %d keys, and the first %d times", distribution, len(counts), first)
		}
	}
}
