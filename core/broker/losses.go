package broker

import (
	"errors"
	"log/slog"

	"weir/core/batch"
	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/vfs"
)

// losses decides, during recovery, which appends did not survive.
//
// An entry can reach the disk ahead of the bytes that it points at. If those are missing, the append is lost, and so
// is every later one of its topic: none of them can have been promised to survive. Their offsets stay taken, by empty
// batches, so that no offset that a group may have committed is given to another record.
type losses struct {
	fs         vfs.FS
	checkpoint *journal.Checkpoint
	logger     *slog.Logger
	prober     log.Prober

	// number counts the entries replayed, the one at hand included.
	number, replayedBytes int64
	torn                  map[catalog.TopicID]bool
	// shown has the torn topics whose missing records had not waited for their sync.
	shown map[*topic]bool
	// synced has, for each topic, the number of its last entry that is known to have been synced with all before it.
	synced map[catalog.TopicID]int64
}

func (l *losses) advance(entry journal.Entry) {
	l.number++
	l.replayedBytes += int64(len(entry.Body))
}

// survived reports whether the entry at hand is to be applied in full.
func (l *losses) survived(t *topic, e *appendEntry) (bool, error) {
	if l.torn[t.id] {
		l.shown[t] = l.shown[t] || !e.synced
		return false, nil
	}
	view := t.view.Load()
	l.prober.Reset()
	for _, p := range e.pieces {
		if !e.pointsOutside {
			break
		}
		target := view.partitions[p.partition].log
		if !p.direct {
			l.prober.Pass(target, p.batch, p.roll)
			continue
		}
		flaw := l.prober.Probe(target, p.batch, p.roll)
		if flaw == nil {
			continue
		}
		if !errors.Is(flaw, fault.ErrDamaged) {
			return false, flaw
		}
		if err := l.findSynced(); err != nil {
			return false, err
		}
		if l.number > l.synced[t.id] {
			l.logger.Warn("records that were not yet synced did not survive", "topic", view.Name, "first", flaw)
			l.torn[t.id], l.shown[t] = true, !e.synced
			return false, nil
		}
		target.MarkDamaged(flaw)
	}
	return true, nil
}

// findSynced reads ahead, which only the first flaw makes necessary.
func (l *losses) findSynced() error {
	if l.synced != nil {
		return nil
	}
	l.torn, l.shown, l.synced = map[catalog.TopicID]bool{}, map[*topic]bool{}, map[catalog.TopicID]int64{}
	number := int64(0)
	_, err := journal.Replay(l.fs, l.checkpoint, func(entry journal.Entry) error {
		number++
		if id, synced := syncedTopic(entry.Body); entry.Owner == ownerTopics && entry.Confirmed && synced {
			l.synced[id] = number
		}
		return nil
	})
	if errors.Is(err, fault.ErrDamaged) {
		return nil // the replay itself will come to that
	}
	return err
}

// markLax undoes the claim of an edit that outlived the records which it was to sync. The checkpoint that follows keeps
// the mark, so that a crash in this recovery does not hide the loss from the next.
func (l *losses) markLax() {
	for t, shown := range l.shown {
		view := t.view.Load()
		view.Lax = view.Lax || shown
	}
}

// blank leaves of an entry only the offsets that it took. Markers stay: the journal holds them whole, and their
// transactions' records were synced before they were written.
func (e *appendEntry) blank() {
	e.receipts, e.holds = nil, nil
	for i := range e.pieces {
		p := &e.pieces[i]
		if p.batch.Control() {
			continue
		}
		p.batch = batch.AppendEmpty(nil, p.batch.BaseOffset(), p.batch.LastOffsetDelta()+1, p.batch.LeaderEpoch())
		p.direct, p.keyed = false, false
	}
}
