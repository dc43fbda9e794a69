package clock

import (
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1, up to workers at once, and returns the first error. With one worker it starts no goroutine.
func Each(n, workers int, do func(i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := int(next.Add(1)) - 1; i < n && failure.Load() == nil; i = int(next.Add(1)) - 1 {
			if err := do(i); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(n, workers) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
