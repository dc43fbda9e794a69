package log

import (
	"slices"

	"weir/core/vfs"
)

// Shape is how a segment's files are laid out. It decides nothing that a reader could see, so it is not journaled: a
// segment that recovery starts has the zero Shape.
type Shape struct {
	// IndexInterval is the distance between index points, in bytes. 0 takes the default.
	IndexInterval int32
	// Reserve is how many bytes of disk the file asks for when it is made.
	Reserve int32
}

// SetShape shapes the segments that are started from now on.
func (l *Log) SetShape(shape Shape) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shape = shape
}

// newSegment needs mu.
func (l *Log) newSegment(base, nowMillis int64) *segment {
	return &segment{base: base, created: nowMillis, newest: -1, reserve: l.shape.Reserve, index: index{interval: l.shape.IndexInterval}}
}

// freeReserveBefore gives back the disk that the segment before s reserved and did not fill. It needs writeMu.
func (l *Log) freeReserveBefore(s *segment) {
	l.mu.Lock()
	i := slices.Index(l.segments, s) - 1
	if i < 0 || l.segments[i].written < l.segments[i].size {
		l.mu.Unlock()
		return
	}
	before, size := l.segments[i], l.segments[i].size
	l.mu.Unlock()
	// If this fails, the space comes back when the segment is deleted.
	_ = l.useFile(before, func(f vfs.File) error { return f.Truncate(size) })
}
