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

// budget hands out one call's fuel in slices. Fuel cannot see cache misses, so between slices it also looks at the
// processor time that the call has taken. What is the machine's doing is not held against the guest: the price of
// new pages, a stall, or being slow at everything.
type budget struct {
	// clock is ThreadTime, other than in tests.
	clock func() time.Duration
	// reserve is the fuel that the guest has not been handed yet.
	reserve int64
	// limit is the processor time that the call may take on an ordinary machine.
	limit time.Duration
	// timed is set from the first refill on. The goroutine then stays on its thread, whose clock read is a reading of.
	timed       bool
	read, spent time.Duration
	// slowness multiplies the limit. It is 0 until the call has gone past the plain limit.
	slowness float64
	scratch  [64]uint32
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
	if !b.timed {
		runtime.LockOSThread()
		b.timed, b.read, b.spent, b.slowness = true, b.clock(), 0, 0
	} else if b.overdue() {
		return 0, errNoTime
	}
	// A large debt is for a bulk operation that is yet to run. The guest comes back right after it.
	if debt > sliceFuel {
		return 0, nil
	}
	return b.take(sliceFuel, memoryBytes), nil
}

// overdue counts the slice that has just ended.
func (b *budget) overdue() bool {
	now, limit := b.clock(), b.limit
	b.read, b.spent = now, b.spent+min(now-b.read, maxSliceTime)
	if b.spent > limit && b.slowness == 0 {
		b.slowness = max(1, float64(b.uncounted(b.referenceJob))/float64(referenceTime))
	}
	return b.spent > limit && float64(b.spent) > b.slowness*float64(limit)
}

// uncounted does work that is not the guest's, and returns how long that took if the call is being timed.
func (b *budget) uncounted(work func()) time.Duration {
	if !b.timed {
		work()
		return 0
	}
	began := b.clock()
	work()
	took := b.clock() - began
	b.read += took
	return took
}

// referenceJob takes an ordinary processor less than referenceTime. It works in memory, so that the race detector
// slows it down as it does the host's share of a call.
func (b *budget) referenceJob() {
	hash := uint32(1)
	for i := range 1 << 16 {
		cell := &b.scratch[i%len(b.scratch)]
		hash = (hash ^ *cell) * 16777619
		*cell = hash
	}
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
