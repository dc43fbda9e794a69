package commit

import (
	"runtime"
	"sync/atomic"
)

const (
	// gatheredBytes is the size below which a ticket's write costs more for being a call than for its bytes.
	gatheredBytes = 4 << 10
	// Once vainYields in a row have gathered nothing, only one ticket in probeEvery tries again.
	vainYields, probeEvery = 16, 512
)

// gatherer makes writes fewer and larger, without a timer: before it writes, a waiter lets the requests that have
// already arrived go first. A lone producer is spared that, since a yield can wake another thread.
type gatherer struct {
	submitted atomic.Uint64
	// sinceCompany counts the calls since a yield last gathered a ticket.
	sinceCompany atomic.Uint64
}

func (g *gatherer) gather() {
	if calls := g.sinceCompany.Add(1); calls > vainYields && calls%probeEvery != 0 {
		return
	}
	before := g.submitted.Load()
	runtime.Gosched()
	if g.submitted.Load() != before {
		g.sinceCompany.Store(0)
	}
}
