package broker

import (
	"sync"
	"time"

	"weir/core/clock"
)

// tasks runs the broker's background work, so that Close can wait for what has begun and call off the rest.
type tasks struct {
	clock   clock.Clock
	mu      sync.Mutex
	pending map[*task]struct{}
	stopped bool
	running sync.WaitGroup
}

type task struct{ timer clock.Timer }

func (ts *tasks) after(delay time.Duration, work func()) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.stopped {
		return
	}
	if ts.pending == nil {
		ts.pending = map[*task]struct{}{}
	}
	t := &task{}
	ts.pending[t] = struct{}{}
	t.timer = ts.clock.AfterFunc(delay, func() {
		if ts.begin(t) {
			defer ts.running.Done()
			work()
		}
	})
}

func (ts *tasks) begin(t *task) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.pending, t)
	if !ts.stopped {
		ts.running.Add(1)
	}
	return !ts.stopped
}

// every runs work again and again, with a pause before each run.
func (ts *tasks) every(pause time.Duration, work func()) {
	ts.after(pause, func() {
		work()
		ts.every(pause, work)
	})
}

// repeat calls step without a pause, for as long as it has more to do.
func (ts *tasks) repeat(step func() (more bool)) {
	ts.after(0, func() {
		for more := true; more && !ts.stopping(); {
			more = step()
		}
	})
}

// stopping tells long work to end early.
func (ts *tasks) stopping() bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.stopped
}

func (ts *tasks) stop() {
	ts.mu.Lock()
	ts.stopped = true
	for t := range ts.pending {
		t.timer.Stop()
	}
	ts.mu.Unlock()
	ts.running.Wait()
}
