package kafka

import (
	"errors"
	"sync/atomic"
	"time"
)

// While others wait for memory, a connection that holds some must keep up slowestPace, with paceGrace to spare.
const (
	slowestPace = 256 << 10 // bytes a second
	paceGrace   = 3 * time.Second
	paceCheck   = 250 * time.Millisecond
)

var (
	errLagging = errors.New("it was too slow to send its request or take its replies, while others waited for the memory that it held")
	started    = time.Now()
)

// pace is the time, since started, by which a transfer must have moved on. It is 0 between transfers.
type pace struct{ due atomic.Int64 }

func timeFor(bytes int) time.Duration { return time.Duration(bytes) * time.Second / slowestPace }

// begin starts a transfer, of which that many bytes will go without a report of progress.
func (p *pace) begin(unreported int) {
	p.due.Store(int64(time.Since(started) + paceGrace + timeFor(unreported)))
}

// advance earns time for bytes that have moved. None can be saved up for a later stall.
func (p *pace) advance(bytes int) {
	if due := time.Duration(p.due.Load()); due != 0 {
		p.due.Store(int64(min(due+timeFor(bytes), time.Since(started)+paceGrace)))
	}
}

func (p *pace) end() { p.due.Store(0) }

func (p *pace) lags() bool {
	due := time.Duration(p.due.Load())
	return due != 0 && time.Since(started) > due
}

// dropLaggards closes the connections that hold memory and do not keep pace. Every waiter calls it, and one acts.
func (s *Server) dropLaggards() {
	now, last := time.Since(started), s.laggardsDropped.Load()
	if now-time.Duration(last) < paceCheck/2 || !s.laggardsDropped.CompareAndSwap(last, int64(now)) {
		return
	}
	s.eachConn(func(c *conn) {
		if c.in.pace.lags() || c.pipeline.pace.lags() {
			s.serving.Go(func() { c.abort(errLagging) })
		}
	})
}
