package plugins

import (
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const errNoFuel stop = "ran out of fuel: it loops, or does too much for one call"

var errNoTime = stop(fmt.Sprintf(
	"ran out of fuel early, after %v or more of processor time: it loops, or touches too much memory for one call", maxCallTime))

// budget hands out one call's fuel in slices. Fuel cannot see cache misses or page faults, so between slices it also
// looks at the processor time that the call has taken.
type budget struct {
	// clock is ThreadTime, other than in tests.
	clock func() time.Duration
	// reserve is the fuel that the guest has not been handed yet.
	reserve int64
	// inputBytes is the size of the call's request.
	inputBytes int
	// timed is set from the first refill on. The goroutine then stays on its thread, whose clock began is a reading of.
	timed bool
	began time.Duration
}

// open returns the first slice of a call's fuel, for a guest with so much memory. The call ends with close.
func (b *budget) open(fuel int64, memoryBytes uint64) int64 {
	b.reserve = fuel
	return b.take(firstSliceFuel, memoryBytes)
}

func (b *budget) take(slice int64, memoryBytes uint64) int64 {
	if memoryBytes > largeMemoryBytes {
		slice = largeMemorySliceFuel
	}
	slice = min(slice, b.reserve)
	b.reserve -= slice
	return slice
}

// refill pays the guest's debt and returns its next slice, or says why the call must end.
func (b *budget) refill(debt int64, memoryBytes uint64) (int64, error) {
	if b.reserve -= debt; b.reserve < 0 {
		return 0, errNoFuel
	}
	// A large debt is for a bulk operation that is yet to run. It cannot be interrupted, so it must fit in the time
	// that is left, and the guest comes back right after it.
	if !b.timed {
		runtime.LockOSThread()
		b.timed, b.began = true, b.clock()
	} else if b.clock()-b.began+time.Duration(debt)*bulkUnitTime > timeFor(b.inputBytes) {
		return 0, errNoTime
	}
	if debt > sliceFuel {
		return 0, nil
	}
	return b.take(sliceFuel, memoryBytes), nil
}

func (b *budget) close() {
	if b.timed {
		b.timed = false
		runtime.UnlockOSThread()
	}
}

// ThreadTime returns the processor time that the calling thread has used, in the kernel too. Time spent waiting for
// a processor does not count. Two readings compare only while the goroutine is locked to its thread.
func ThreadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}
