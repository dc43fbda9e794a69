package clock

import (
	"container/heap"
	"sync"
	"time"
)

// Sim is a Clock that moves only when it is told to. It is safe for concurrent use.
type Sim struct {
	mutex   sync.Mutex
	now     time.Time
	pending timerQueue
	armed   uint64 // how often a timer has been set
}

// NewSim returns a clock that stands at start.
func NewSim(start time.Time) *Sim { return &Sim{now: start} }

// Now implements Clock.
func (s *Sim) Now() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.now
}

// AfterFunc implements Clock. Only Advance runs f, even if d is not positive.
func (s *Sim) AfterFunc(d time.Duration, f func()) Timer {
	timer := &simTimer{clock: s, run: f, index: notPending}
	timer.Reset(d)
	return timer
}

// Advance moves the clock on by d. On the caller's goroutine it runs every function that falls due, also those
// scheduled meanwhile, each with the clock at its due time. Functions due together run in the order they were set.
func (s *Sim) Advance(d time.Duration) {
	end := s.Now().Add(d)
	for run := s.step(end); run != nil; run = s.step(end) {
		run()
	}
}

// step moves to the next function due by end and returns it, or moves to end and returns nil.
func (s *Sim) step(end time.Time) (run func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.pending) > 0 && !s.pending[0].due.After(end) {
		timer := heap.Pop(&s.pending).(*simTimer)
		end, run = timer.due, timer.run
	}
	if end.After(s.now) {
		s.now = end
	}
	return run
}

const notPending = -1

type simTimer struct {
	clock *Sim
	run   func()
	due   time.Time
	order uint64
	index int // in clock.pending
}

func (t *simTimer) Stop() bool {
	t.clock.mutex.Lock()
	defer t.clock.mutex.Unlock()
	return t.disarm()
}

func (t *simTimer) Reset(d time.Duration) bool {
	t.clock.mutex.Lock()
	defer t.clock.mutex.Unlock()
	wasPending := t.disarm()
	t.clock.armed++
	t.due, t.order = t.clock.now.Add(max(d, 0)), t.clock.armed
	heap.Push(&t.clock.pending, t)
	return wasPending
}

func (t *simTimer) disarm() (wasPending bool) {
	if t.index == notPending {
		return false
	}
	heap.Remove(&t.clock.pending, t.index)
	return true
}

// timerQueue is a heap with the next timer to run on top.
type timerQueue []*simTimer

func (q *timerQueue) Len() int { return len(*q) }

func (q *timerQueue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	if a.due.Equal(b.due) {
		return a.order < b.order
	}
	return a.due.Before(b.due)
}

func (q *timerQueue) Swap(i, j int) {
	timers := *q
	timers[i], timers[j] = timers[j], timers[i]
	timers[i].index, timers[j].index = i, j
}

func (q *timerQueue) Push(item any) {
	timer := item.(*simTimer)
	timer.index = len(*q)
	*q = append(*q, timer)
}

func (q *timerQueue) Pop() any {
	last := len(*q) - 1
	timer := (*q)[last]
	(*q)[last], timer.index = nil, notPending
	*q = (*q)[:last]
	return timer
}
