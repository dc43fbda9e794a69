package plugins

import (
	"time"

	"weir/sdk/abi"
)

// What one instance may hold.
const (
	maxMemoryBytes   = 64 << 20
	maxStackBytes    = 2 << 20
	maxTableElements = 100_000
	// maxRequestBytes leaves room in the guest's memory for a reply as large as the request.
	maxRequestBytes = maxMemoryBytes / 4
)

// A call's fuel grows with its input. A unit is a few nanoseconds of ordinary code.
const (
	// baseFuel leaves room for a cycle of the guest's own garbage collector.
	baseFuel    = 1 << 20
	fuelPerItem = 1 << 12
	fuelPerByte = 1 << 6
	maxFuel     = 1 << 22
	// hostCallFuel is the price of calling an import.
	hostCallFuel = 1 << 7

	// A batch is cut into calls of at most this size, at which the sum above reaches maxFuel.
	maxCallItems = 256
	maxCallBytes = 32 << 10
)

// A guest leaves for the host after each slice of its fuel. Go cannot preempt a guest, so a slice also bounds how long
// a plugin can stall the broker's garbage collector. At worst a unit is 20 loads that each wait for main memory.
const (
	// firstSliceFuel is enough for an ordinary call, which therefore reads no clock.
	firstSliceFuel = 1 << 13
	sliceFuel      = 1 << 12
	// A memory that no cache holds has the dearest misses, so its guest gets short slices.
	largeMemoryBytes     = 16 << 20
	largeMemorySliceFuel = 1 << 10
	// maxSliceTime is the worst that a guest can do with a slice. Anything more is a stall of the machine.
	maxSliceTime = 10 * time.Millisecond
	// A machine that needs longer than referenceTime for the reference job gives its calls more time, in proportion.
	referenceTime = 150 * time.Microsecond
	// maxCallTime counts from the end of the first slice. With that and the last, a call stays within 50 ms.
	maxCallTime = 25 * time.Millisecond
	// maxStartTime is for each step of an instance's start. That runs a language's runtime, on code that no cache holds
	// and no emulator has translated, which the reference job cannot show. Fuel still ends a start that loops.
	maxStartTime = time.Second
	// A record past usualRequestBytes gets more, since merely copying it can take that long.
	usualRequestBytes = 1 << 20
	timePerExtraByte  = 32 * time.Nanosecond
)

func timeFor(operation abi.Operation, bytes int) time.Duration {
	if operation == abi.Describe || operation == abi.Configure {
		return maxStartTime
	}
	return maxCallTime + time.Duration(max(bytes-usualRequestBytes, 0))*timePerExtraByte
}

func fuelFor(items, bytes int) int64 {
	return min(baseFuel+fuelPerItem*int64(items)+fuelPerByte*int64(bytes), maxFuel)
}
