package commit

import (
	"sync/atomic"
	"time"

	"weir/core/log"
)

// overlapBytes is the size from which a ticket's write should not wait for the sync in progress.
const overlapBytes = 128 << 10

// Ticket is an entry on its way to being committed. Whoever submits one must see to it that Wait is called.
type Ticket struct {
	// Entry is the journal entry, in pieces. A ticket without one only waits for those before it.
	Entry [][]byte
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

	pipeline  *Pipeline
	written   atomic.Bool
	done      chan struct{}
	err       error
	followers []*Ticket // later tickets of the stream that need no sync of their own
}

// Wait returns when the ticket is committed, or the pipeline has failed. It does the write and the sync itself if
// nobody else is at it, so no lock may be held.
func (t *Ticket) Wait() error {
	p := t.pipeline
	if !t.Sync || t.Patient || t.Bytes >= overlapBytes {
		t.take(p.writeTurn, func() {
			if !t.written.Load() {
				p.write()
			}
		})
	}
	if !t.Patient {
		t.take(p.syncTurn, p.sync)
	}
	<-t.done
	return t.err
}

// take does work on its turn, unless the ticket is done before then.
func (t *Ticket) take(turn chan struct{}, work func()) {
	if t.Done() {
		return
	}
	select {
	case <-t.done:
	case turn <- struct{}{}:
		if !t.Done() {
			work()
		}
		<-turn
	}
}

// Done reports whether Wait would return at once.
func (t *Ticket) Done() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// finish hands the ticket back to its owner, who may reuse it at once.
func (t *Ticket) finish(err error) {
	if err == nil {
		for _, mark := range t.Marks {
			mark.Commit()
		}
	}
	followers := t.followers
	t.err, t.followers = err, nil
	close(t.done)
	for _, follower := range followers {
		follower.finish(err)
	}
}
