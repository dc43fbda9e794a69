package log

import "sync"

const (
	// A read of at least leastAheadBytes is taken for part of a replay. The check then keeps aheadReads such reads in
	// front of it, up to mostAheadBytes, and sets out again when half of that lead is used up.
	leastAheadBytes = 128 << 10
	aheadReads      = 2
	mostAheadBytes  = 4 << 20
	// aheadStepBytes bounds how long a reader that has caught up with the check waits for it.
	aheadStepBytes = 1 << 20
	// aheadTasks serve the line at most, so that one can check while another waits for the disk.
	aheadTasks = 3
)

// ahead is the line of segments whose next bytes are to be read in and checked while a replay's last reply is sent.
// A reader that gets there first checks for itself.
type ahead struct {
	mu    sync.Mutex // never held across I/O
	line  []lead
	tasks int
}

type lead struct {
	log     *Log
	segment *segment
}

// checkAhead follows a read that has been checked, and that ends at last.
func (l *Log) checkAhead(s *segment, last point, length int64) {
	st := l.dir.store
	if length < leastAheadBytes || st.background == nil {
		return
	}
	distance := min(aheadReads*length, mostAheadBytes)
	l.mu.Lock()
	unchecked, _ := s.firstUnchecked(last)
	due := unchecked.position < min(last.position+distance/2, s.inherited)
	lined := s.aheadBytes > 0
	if due {
		s.aheadOf, s.aheadBytes = last, distance
	}
	l.mu.Unlock()
	if !due || lined {
		return
	}
	a := &st.ahead
	a.mu.Lock()
	a.line = append(a.line, lead{l, s})
	start := a.tasks < min(len(a.line), aheadTasks)
	if start {
		a.tasks++
	}
	a.mu.Unlock()
	if start {
		st.background(a.step)
	}
}

// step serves the first in line, and reports whether there was one.
func (a *ahead) step() bool {
	a.mu.Lock()
	if len(a.line) == 0 {
		a.line, a.tasks = nil, a.tasks-1
		a.mu.Unlock()
		return false
	}
	first := a.line[0]
	a.line = a.line[1:]
	a.mu.Unlock()
	// Damage takes the log out of service, as it would when the reader got there. It meets any other failure again.
	_ = first.log.extendLead(first.segment)
	return true
}

func (l *Log) extendLead(s *segment) error {
	l.mu.Lock()
	from, goal := s.aheadOf, min(s.aheadOf.position+s.aheadBytes, s.inherited)
	s.aheadBytes = 0
	l.mu.Unlock()
	for {
		l.mu.Lock()
		from, _ = s.firstUnchecked(from)
		l.mu.Unlock()
		if from.position >= goal {
			return nil
		}
		limit := min(from.position+aheadStepBytes, goal)
		until, err := l.lastPoint(s, func(p point) bool { return p.position <= limit })
		if err != nil || until.position <= from.position {
			return err
		}
		if err := l.checkInherited(s, from, true, until.position); err != nil {
			return err
		}
	}
}
