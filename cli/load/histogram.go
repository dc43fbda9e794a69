package load

import (
	"math"
	"sync/atomic"
	"time"
)

// Each bucket ends 1% above the one before, so that these cover every Duration.
const (
	growth  = 1.01
	buckets = 4400
)

// Latency is percentiles in milliseconds, each at most 1% too high.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

// histogram counts durations in constant memory, from any goroutine.
type histogram struct {
	counts [buckets]atomic.Int64
	total  atomic.Int64
}

func (h *histogram) add(d time.Duration) {
	h.counts[int(math.Ceil(math.Log(float64(max(d, 1)))/math.Log(growth)))].Add(1)
	h.total.Add(1)
}

// latency is nil if nothing was counted.
func (h *histogram) latency() *Latency {
	total := h.total.Load()
	if total == 0 {
		return nil
	}
	at := func(share float64) float64 {
		bucket := -1
		for left := int64(math.Ceil(share * float64(total))); left > 0; left -= h.counts[bucket].Load() {
			bucket++
		}
		return math.Pow(growth, float64(bucket)) / float64(time.Millisecond)
	}
	return &Latency{at(0.5), at(0.9), at(0.99), at(0.999), at(1)}
}
