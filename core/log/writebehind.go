package log

import (
	"sync"

	"weir/core/vfs"
)

const (
	// Each behindStepBytes of appends give some of the logs their turn at being written out, so that all have had one
	// after behindRoundBytes. That is about how much is dirty at any time, and the disk gets it evenly.
	behindStepBytes  = 1 << 20
	behindRoundBytes = 16 << 20
	// leastBehindBytes is the least that is worth a write-out of its own. Write-outs end at a multiple of it, and so
	// spare the page that the next append changes.
	leastBehindBytes = 64 << 10
	// mostBehindBytes is how far write-behind may lag before appends are held to the disk's pace, a step at a time.
	// Left to pile up, they would meet the kernel's limit on dirty pages, which stops a writer for far longer.
	mostBehindBytes = 256 << 20
)

// behind is the line of logs whose new bytes are to be written out before any sync asks for them.
type behind struct {
	mu      sync.Mutex // never held across I/O
	line    []*Log
	owed    int64 // bytes appended that no step has answered for
	running bool
}

// NoteBehind puts logs in line for write-behind, after appends of bytes in all. If it returns true, the caller must
// have WriteBehind run in the background.
func (st *Store) NoteBehind(logs []*Log, bytes int64) (start bool) {
	b := &st.behind
	b.mu.Lock()
	for _, l := range logs {
		if !l.lined {
			l.lined, b.line = true, append(b.line, l)
		}
	}
	b.owed += bytes
	excess := min(b.owed-mostBehindBytes, bytes)
	start = !b.running && b.owed >= behindStepBytes
	b.running = b.running || start
	b.mu.Unlock()
	for ; excess > 0; excess -= behindStepBytes {
		b.step(false)
	}
	return start
}

// WriteBehind starts the write-outs that are due.
func (st *Store) WriteBehind() {
	for more := true; more; {
		more = st.behind.step(true)
	}
}

// step gives the next logs their turn, and reports whether one was due.
func (b *behind) step(background bool) bool {
	b.mu.Lock()
	if b.owed < behindStepBytes {
		b.running = b.running && !background
		b.mu.Unlock()
		return false
	}
	const steps = behindRoundBytes / behindStepBytes
	count := (len(b.line) + steps - 1) / steps
	due := b.line[:count]
	b.line, b.owed = b.line[count:], b.owed-behindStepBytes
	for _, l := range due {
		l.lined = false
	}
	b.mu.Unlock()
	for _, l := range due {
		l.startWriteback()
	}
	return true
}

// startWriteback covers the segments before the active one too, whose ends would otherwise be left to the sync.
func (l *Log) startWriteback() {
	for {
		s, dirty := l.takeDirty()
		if s == nil {
			return
		}
		// Only a hint: the sync that follows reports any failure.
		_ = l.useFile(s, func(f vfs.File) error {
			f.StartWriteback(dirty.from, dirty.until-dirty.from)
			return nil
		})
		if l.isActive(s) {
			return // appends that came meanwhile wait for the log's next turn
		}
	}
}

func (l *Log) isActive(s *segment) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return s == l.active()
}

// takeDirty returns the first stretch that is worth a write-out, and counts it as begun.
func (l *Log) takeDirty() (*segment, span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.unsettled {
		dirty := span{max(s.writtenBack, s.synced), s.written}
		if s == l.active() {
			dirty.until -= dirty.until % leastBehindBytes
		}
		if dirty.from < dirty.until {
			s.writtenBack = dirty.until
			return s, dirty
		}
	}
	return nil, span{}
}
