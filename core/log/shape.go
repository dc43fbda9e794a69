package log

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
