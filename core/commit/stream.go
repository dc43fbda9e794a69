package commit

import (
	"time"

	"weir/core/log"
)

// Stream is one topic's share of the pipeline. Its zero value works, and the pipeline's mu guards it.
type Stream struct {
	// lastWaiting is the newest written ticket that waits for a sync.
	lastWaiting *Ticket
	// unsynced are the logs with written bytes that the journal does not hold.
	unsynced map[*log.Log]struct{}

	submitted, written, synced totals
	oldest                     time.Time
}

type totals struct{ bytes, records int64 }

func (t *totals) add(ticket *Ticket) {
	t.bytes += ticket.Bytes
	t.records += ticket.Records
}

// Unsynced is what a stream has appended since its last sync.
type Unsynced struct {
	Bytes, Records int64
	// Since is no later than the oldest of it, and zero if there is none.
	Since time.Time
}

// Unsynced returns what a power cut could cost a stream.
func (p *Pipeline) Unsynced(s *Stream) Unsynced {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Unsynced{Bytes: s.submitted.bytes - s.synced.bytes, Records: s.submitted.records - s.synced.records, Since: s.oldest}
}

func (s *Stream) owe(l *log.Log) {
	if s.unsynced == nil {
		s.unsynced = map[*log.Log]struct{}{}
	}
	s.unsynced[l] = struct{}{}
}
