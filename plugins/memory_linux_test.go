package plugins

import (
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"weir/sdk/abi"
	"weir/tests/harness/tiny"
)

func TestNewPagesAreNotTimed(t *testing.T) {
	const growAndTouch = "\x41\x01\x40\x00\x41\x10\x74\x41\x01\x36\x02\x00"
	in := startTimed(t, tiny.Repeat(200, growAndTouch), 0)
	pages := make([]byte, maxMemoryBytes/unix.Getpagesize())
	// By this clock, each page that the system has handed to the guest took a second.
	in.budget.clock = func() (now time.Duration) {
		mapping, present := unsafe.Pointer(&in.memory.mapping[0]), unsafe.Pointer(&pages[0])
		if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(mapping), maxMemoryBytes, uintptr(present)); errno != 0 {
			t.Error(errno)
		}
		for _, page := range pages {
			now += time.Duration(page&1) * time.Second
		}
		return now
	}
	if _, err := in.ask(abi.Flush, baseFuel); err != nil || in.budget.read == 0 {
		t.Errorf("with the clock at %v: %v", in.budget.read, err)
	}
}
