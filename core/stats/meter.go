// Package stats counts what producers and consumers do, keeps a week of their rates, and draws conclusions from both:
// why a group is behind, and how many partitions a topic needs. It reads no clock and starts no goroutine.
package stats

import (
	"slices"
	"sync/atomic"
	"time"
)

// LatencyBounds are the upper bounds of a Histogram's buckets.
var LatencyBounds = [...]time.Duration{
	100 * time.Microsecond, 250 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond,
	10 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, time.Second, 5 * time.Second,
}

// Histogram counts durations. Its zero value works, and it is safe for concurrent use.
type Histogram struct {
	buckets [len(LatencyBounds) + 1]atomic.Uint64
	sum     atomic.Int64
}

// Observe costs two atomic adds.
func (h *Histogram) Observe(d time.Duration) {
	bucket, _ := slices.BinarySearch(LatencyBounds[:], d)
	h.buckets[bucket].Add(1)
	h.sum.Add(int64(d))
}

// Latencies is what a Histogram has seen.
type Latencies struct {
	Count   uint64  `json:"count"`
	Seconds float64 `json:"seconds"`
	// Within has how many took at most each of the LatencyBounds.
	Within [len(LatencyBounds)]uint64 `json:"-"`
}

// Read returns the counts so far.
func (h *Histogram) Read() Latencies {
	seen := Latencies{Seconds: time.Duration(h.sum.Load()).Seconds()}
	for i := range h.buckets {
		if seen.Count += h.buckets[i].Load(); i < len(seen.Within) {
			seen.Within[i] = seen.Count
		}
	}
	return seen
}

// FetchMeter counts one group's fetches of one topic. Its zero value works, and it is safe for concurrent use.
type FetchMeter struct {
	work                       Histogram
	records, waited, throttled atomic.Int64
	// positions has one more than the offset that each partition has been fetched up to, so that 0 is unknown.
	positions atomic.Pointer[Positions]
}

// Positions is how far each partition has been fetched.
type Positions []atomic.Int64

// Set writes only what has changed, since most partitions of most fetches bring nothing.
func (p Positions) Set(partition int32, offset int64) {
	if p[partition].Load() != offset+1 {
		p[partition].Store(offset + 1)
	}
}

// Positions returns room for at least so many partitions. Growth forgets them all, until each is next fetched.
func (m *FetchMeter) Positions(partitions int32) Positions {
	for {
		known := m.positions.Load()
		if known != nil && len(*known) >= int(partitions) {
			return *known
		}
		grown := make(Positions, partitions)
		m.positions.CompareAndSwap(known, &grown)
	}
}

// Position returns the offset that a partition has been fetched up to, or Unknown.
func (m *FetchMeter) Position(partition int32) int64 {
	if known := m.positions.Load(); known != nil && int(partition) < len(*known) {
		return (*known)[partition].Load() - 1
	}
	return Unknown
}

// Count notes one Fetch.
func (m *FetchMeter) Count(records int64, work, waited time.Duration) {
	m.work.Observe(work)
	if records > 0 {
		m.records.Add(records)
	}
	if waited > 0 {
		m.waited.Add(int64(waited))
	}
}

// Throttle notes the pause that a quota put after a Fetch.
func (m *FetchMeter) Throttle(pause time.Duration) { m.throttled.Add(int64(pause)) }

// Fetches is what a FetchMeter has seen. Work leaves out the time spent waiting for records.
type Fetches struct {
	Work            Latencies `json:"work"`
	Records         int64     `json:"records"`
	WaitSeconds     float64   `json:"wait_seconds"`
	ThrottleSeconds float64   `json:"throttle_seconds"`
}

// Read returns the counts so far.
func (m *FetchMeter) Read() Fetches {
	return Fetches{
		Work: m.work.Read(), Records: m.records.Load(),
		WaitSeconds: time.Duration(m.waited.Load()).Seconds(), ThrottleSeconds: time.Duration(m.throttled.Load()).Seconds(),
	}
}
