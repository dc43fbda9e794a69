package plugins

import (
	"sync/atomic"
	"time"

	"weir/core/policy"
)

// usage counts the calls into one module's instances.
type usage struct{ calls, traps, nanoseconds atomic.Int64 }

func (u *usage) count(began time.Time, trapped bool) {
	u.calls.Add(1)
	u.nanoseconds.Add(int64(time.Since(began)))
	if trapped {
		u.traps.Add(1)
	}
}

// Usage implements policy.Host.
func (h *Host) Usage() []policy.Usage {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var all []policy.Usage
	for code := range h.open {
		counted := &code.log.usage
		all = append(all, policy.Usage{
			Name: code.log.name, Hash: code.log.hash,
			Calls: counted.calls.Load(), Traps: counted.traps.Load(), Time: time.Duration(counted.nanoseconds.Load()),
		})
	}
	return all
}
