package commit

import (
	"sync/atomic"
	"time"

	"weir/core/journal"
	"weir/core/log"
)

// overlapBytes is the size from which a ticket's write should not wait for the sync in progress.
const overlapBytes = 128 << 10

// Ticket is an entry on its way to being committed. Whoever submits one must see to it that Wait is called.
type Ticket struct {
	// Entry is the journal entry, in pieces. A ticket without one only waits for those before it.
	Entry []journal.Chunk
	// Stream is the topic that the ticket belongs to, if any. A stream's tickets commit in order.
	Stream *Stream
	// Marks are committed with the ticket.
	Marks []log.Mark
	// Borrowers are the logs that must be flushed first, because the entry only points at their bytes.
	Borrowers []*log.Log
	// Bytes and Records are what the ticket appends, at the time At.
	Bytes, Records int64
	At             time.Time
	// Sync makes the commit wait until the entry, and the whole stream before it, survives a power cut.
	Sync bool
	// Aloof lets the stream's later tickets commit without waiting for that sync, as they do after one with no Entry.
	Aloof bool
	// Patient leaves that sync to someone else, who has promised one.
	Patient     bool
	WriteBehind bool

	pipeline                   *Pipeline
	flushed, written, finished atomic.Bool
	// done is made only for a waiter that has to block, under the pipeline's mu.
	done chan struct{}
	err  error
	// serves is set while the ticket's waiter is at work, and so can soon serve a watcher.
	serves    atomic.Bool
	watcher   atomic.Pointer[log.Watcher]
	followers []*Ticket // later tickets of the stream that need no sync of their own
}

// Wait returns when the ticket is committed, or the pipeline has failed. It does the write and the sync itself if
// nobody else is at it, so no lock may be held.
func (t *Ticket) Wait() error {
	p, worked := t.pipeline, t.write()
	if !t.Patient {
		worked = t.take(p.syncTurn, p.sync) || worked
	}
	if worked {
		p.relieve()
	}
	if !t.Done() {
		<-t.whenDone()
	}
	return t.err
}

// Write is the part of Wait that waits for no sync. Wait must still be called.
func (t *Ticket) Write() {
	if t.write() {
		t.pipeline.relieve()
	}
}

func (t *Ticket) write() (worked bool) {
	p := t.pipeline
	if !t.Sync && t.Bytes < gatheredBytes && !t.written.Load() {
		p.gatherer.gather()
	}
	t.flush()
	if t.Sync && !t.Patient && t.Bytes < overlapBytes {
		return false // the sync writes it
	}
	return t.take(p.writeTurn, func() {
		if !t.written.Load() {
			p.writeGroup(p.takeReady(t))
		}
	})
}

// flush writes the ticket's own segments, and then those of the tickets before it, whose waiters may be busy. That is
// most of the work, so it takes no turn, and many cores can be at it.
func (t *Ticket) flush() {
	if len(t.Borrowers) == 0 || t.Done() {
		return
	}
	p := t.pipeline
	err := p.Store.Flush(t.Borrowers, t.Bytes)
	if err == nil {
		t.flushed.Store(true)
		err = p.Store.Flush(p.unflushedBefore(t), 0)
	}
	if err != nil {
		p.Fail(err)
	}
}

func (t *Ticket) needsFlush() bool { return len(t.Borrowers) > 0 && !t.flushed.Load() }

// take does work on its turn, unless the ticket is done before then, and reports whether it did.
func (t *Ticket) take(turn chan struct{}, work func()) (worked bool) {
	if t.Done() {
		return false
	}
	select {
	case turn <- struct{}{}: // trying this alone first is far cheaper than waiting for two
	default:
		select {
		case <-t.whenDone():
			return false
		case turn <- struct{}{}:
		}
	}
	if worked = !t.Done(); worked {
		t.serves.Store(t.Bytes < gatheredBytes)
		work()
	}
	<-turn
	t.serveWatcher()
	return worked
}

// serveWatcher answers a Fetch that the ticket's commit left asleep. Waking another thread takes longer than that.
func (t *Ticket) serveWatcher() {
	if !t.serves.Swap(false) {
		return
	}
	if !t.Done() {
		// Another turn may be finishing the ticket just now.
		t.pipeline.mu.Lock()
		done := t.Done()
		if t.pipeline.mu.Unlock(); !done {
			return
		}
	}
	if watcher := t.watcher.Swap(nil); watcher != nil {
		watcher.Serve()
	}
}

// Done reports whether Wait would return at once.
func (t *Ticket) Done() bool { return t.finished.Load() }

func (t *Ticket) whenDone() <-chan struct{} {
	t.pipeline.mu.Lock()
	defer t.pipeline.mu.Unlock()
	done := t.done
	if done == nil {
		done = make(chan struct{})
	}
	if t.Done() {
		close(done)
	} else {
		t.done = done
	}
	return done
}

// finish hands the ticket back to its owner, who may reuse it at once. It needs the pipeline's mu.
func (t *Ticket) finish(err error) {
	if err == nil {
		for _, mark := range t.Marks {
			if t.serves.Load() && t.watcher.Load() == nil {
				t.watcher.Store(mark.CommitToServe())
			} else {
				mark.Commit()
			}
		}
	}
	followers, done := t.followers, t.done
	t.err, t.followers, t.done = err, nil, nil
	if t.finished.Store(true); done != nil {
		close(done)
	}
	for _, follower := range followers {
		follower.finish(err)
	}
}
