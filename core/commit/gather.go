package commit

import (
	"runtime"
	"sync/atomic"
)

const (
	// gatheredBytes is the size below which a ticket's write costs more for being a call than for its bytes.
	gatheredBytes = 4 << 10
	// Once vainYields in a row have gathered nothing, only one ticket in probeEvery tries again.
	vainYields, probeEvery = 128, 512
)

// gatherer makes writes fewer and larger, without a timer: before it writes, a waiter lets the requests that have
// already arrived go first. A lone producer is spared that, since a yield can wake another thread.
type gatherer struct {
	submitted atomic.Uint64
	// alone counts the calls that have ended since a yield last gathered a ticket. Those still in their yield do not
	// count, or the tail of a large burst would pass for lone producers.
	alone atomic.Uint64
}

func (g *gatherer) gather() {
	if alone := g.alone.Load(); alone < vainYields || alone%probeEvery == 0 {
		before := g.submitted.Load()
		runtime.Gosched()
		if g.submitted.Load() != before {
			g.alone.Store(0)
			return
		}
	}
	g.alone.Add(1)
}
