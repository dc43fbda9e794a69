package commit

import (
	"time"

	"weir/core/journal"
)

// backstopDelay is how long an entry that nobody waits for may stay off the disk.
const backstopDelay = time.Second

// Entry returns a ticket's Entry for a body, which it copies.
func Entry(owner journal.Owner, body []byte) []journal.Chunk {
	entry := append(make([]byte, journal.EntryHeaderSize, journal.EntryHeaderSize+len(body)), body...)
	journal.PutEntryHeader(entry, owner, len(body))
	return []journal.Chunk{{Bytes: entry}}
}

// SubmitDurable is Submit for a ticket that syncs, and that nobody need wait for.
func (p *Pipeline) SubmitDurable(t *Ticket) *Ticket {
	t.Sync = true
	p.Submit(t)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.backstop == nil && p.err == nil {
		p.backstop = p.Clock.AfterFunc(backstopDelay, p.syncForgotten)
	}
	return t
}

func (p *Pipeline) syncForgotten() {
	p.mu.Lock()
	p.backstop = nil
	p.mu.Unlock()
	p.syncTurn <- struct{}{}
	p.sync()
	<-p.syncTurn
}
