package commit

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAllOfALargeBurstGathers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const burst = 1000
	var g gatherer
	var inCompany atomic.Int64
	var all sync.WaitGroup
	start := make(chan struct{})
	for range burst {
		all.Go(func() {
			<-start
			own := g.submitted.Add(1)
			if g.gather(); g.submitted.Load() != own {
				inCompany.Add(1)
			}
		})
	}
	close(start)
	all.Wait()
	if got := inCompany.Load(); got < burst*9/10 {
		t.Errorf("%d of %d waiters let others go first", got, burst)
	}
}
