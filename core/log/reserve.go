package log

import (
	"math/bits"
	"slices"

	"weir/core/vfs"
)

// A busy segment asks for its blocks ahead of its writes, which spares the file system its accounting for each block.
// It is busy with busyBytes written since its last sync, and asks for up to half as much again, within mostReservedBytes.
const (
	busyBytes         = 256 << 10
	mostReservedBytes = 8 << 20
)

// takeReserve returns the blocks to ask for before a write that goes up to end, if any. It needs writeMu and mu.
func (s *segment) takeReserve(end int64) span {
	wanted := span{from: max(s.reserved, s.written)}
	switch unsynced := end - s.synced; {
	case s.written == 0 && s.reserve > 0:
		wanted.until = int64(s.reserve)
	case end > s.reserved && unsynced >= busyBytes:
		// Ending at a multiple of a power of two, an extent ends with a folio. The kernel reads a folio that lies in two
		// extents block by block.
		step := min(int64(1)<<(bits.Len64(uint64(unsynced/2))-1), mostReservedBytes)
		wanted.until = (end/step + 1) * step
	}
	s.reserved = max(s.reserved, wanted.until)
	return wanted
}

// freeReserveBefore gives back the disk that the segment before s asked for and did not fill. It needs writeMu.
func (l *Log) freeReserveBefore(s *segment) {
	l.mu.Lock()
	i := slices.Index(l.segments, s) - 1
	if i < 0 {
		l.mu.Unlock()
		return
	}
	before, size := l.segments[i], l.segments[i].size
	// What an earlier process asked for is not known.
	mayHaveAsked := before.reserved > size || before.inherited >= busyBytes || s.reserve > 0
	due := mayHaveAsked && before.written == size
	l.mu.Unlock()
	if due {
		// If this fails, the space comes back when the segment is deleted.
		_ = l.useFile(before, func(f vfs.File) error { return f.Truncate(size) })
	}
}
