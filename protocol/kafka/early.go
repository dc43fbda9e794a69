package kafka

import "sync"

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

// Doze keeps what it reads for the next request. That one's read meets any error again, and takes a deadline that has
// passed for its first tick.
func (e *earlyReplier) Doze(wake <-chan struct{}) {
	e.setDozing(true)
	defer e.setDozing(false)
	if in := &e.in; in.buffered() == 0 && len(wake) == 0 {
		in.start = 0
		in.end, _ = in.reader.Read(in.space[:])
	}
}

func (e *earlyReplier) setDozing(dozing bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.dozing = dozing
}

// Rouse interrupts only a doze, since any other read would count that as a further tick.
func (e *earlyReplier) Rouse() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.dozing {
		e.in.interrupt()
	}
}
