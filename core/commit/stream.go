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
	// lately is the most bytes that a sync has covered, halved for each sync since.
	lately int64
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
	// Lately is about the most bytes that one of the last few syncs covered.
	Lately int64
}

// Unsynced returns what a power cut could cost a stream.
func (p *Pipeline) Unsynced(s *Stream) Unsynced {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Unsynced{Bytes: s.submitted.bytes - s.synced.bytes, Records: s.submitted.records - s.synced.records, Since: s.oldest, Lately: s.lately}
}

// noteSynced takes the totals that a sync covered, and the time that it began.
func (s *Stream) noteSynced(covered totals, began time.Time) {
	s.lately = max(covered.bytes-s.synced.bytes, s.lately/2)
	if s.synced, s.oldest = covered, began; s.synced == s.submitted {
		s.oldest = time.Time{}
	}
}

func (s *Stream) owe(l *log.Log) {
	if s.unsynced == nil {
		s.unsynced = map[*log.Log]struct{}{}
	}
	s.unsynced[l] = struct{}{}
}
