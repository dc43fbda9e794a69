package kafka

import (
	"errors"
	"os"
	"sync"
)

// earlyReplier lets a producer's goroutine answer the connection's waiting Fetch. The connection's own goroutine waits
// on the socket meanwhile, so that no thread is woken until the client sends again.
type earlyReplier struct {
	*conn

	mutex  sync.Mutex
	dozing bool
}

// ReplyEarly leaves to the connection's goroutine what would block.
func (e *earlyReplier) ReplyEarly() (sent bool) {
	if e.composeFetched(); len(e.fetching.splices) == 0 {
		e.out.offer()
	}
	return len(e.out.pending) == 0
}

// Doze keeps what it reads for the next request, whose read also meets the end of the connection again.
func (e *earlyReplier) Doze(wake <-chan struct{}) {
	in := &e.in
	if in.buffered() > 0 {
		return
	}
	e.setDozing(true)
	var err error
	if len(wake) == 0 {
		in.start = 0
		in.end, err = in.reader.Read(in.space[:])
	}
	if roused := !e.setDozing(false); roused || errors.Is(err, os.ErrDeadlineExceeded) {
		_ = in.armTick() // the Fetch sees a shutdown for itself
	}
}

func (e *earlyReplier) setDozing(dozing bool) (was bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	was, e.dozing = e.dozing, dozing
	return was
}

// Rouse interrupts only a doze, since any other read would take that for a tick.
func (e *earlyReplier) Rouse() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.dozing {
		e.dozing = false
		e.in.interrupt()
	}
}
