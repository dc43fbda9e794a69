package plugins

import (
	"fmt"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

const pageBytes, smallestSystemPageBytes = 64 << 10, 4 << 10

// memory is a guest's linear memory: one mapping as large as the cap, of which only the guest's part has pages.
// So growing copies nothing, and closing an instance gives its memory back at once.
type memory struct {
	budget  *budget
	mapping []byte
	// size is how much of the mapping the guest has.
	size uint64
	// exhausted is set when the guest asks for more than the cap.
	exhausted bool
}

func (m *memory) reserve() (err error) {
	m.mapping, err = unix.Mmap(-1, 0, maxMemoryBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return fmt.Errorf("got no memory from the system: %w", err)
	}
	return nil
}

func (m *memory) release() { _ = unix.Munmap(m.mapping) }

// Allocate implements experimental.MemoryAllocator.
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *memory) Reallocate(size uint64) []byte {
	if size > maxMemoryBytes {
		m.exhausted = true
		return nil
	}
	// A page's first touch costs a hundred times more on some machines than on others, so the guest is not timed on it.
	m.budget.uncounted(func() {
		for at := m.size; at < size; at += smallestSystemPageBytes {
			m.mapping[at] = 0
		}
	})
	m.size = size
	return m.mapping[:size:size]
}

// Free leaves the work to release, which also runs when an instance fails to start.
func (*memory) Free() {}
