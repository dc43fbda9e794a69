package route

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageBytes = 2 << 20

// preferHugePages spares most lookups in a large table a walk of the page tables. It promises nothing.
func preferHugePages[T any](table []T) {
	if size := len(table) * int(unsafe.Sizeof(table[0])); size > hugePageBytes {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), size), unix.MADV_HUGEPAGE)
	}
}
