package commit

import "weir/core/log"

// workAhead has the background do what would otherwise hold up a later write: write out what was just appended to
// logs, and make the journal's next file. It needs the write turn.
func (p *Pipeline) workAhead(behind []*log.Log, bytes int64) {
	if len(behind) > 0 && p.Store.NoteBehind(behind, bytes) {
		p.Clock.AfterFunc(0, p.Store.WriteBehind)
	}
	if p.Journal.Overdue() && p.preparing.CompareAndSwap(false, true) {
		p.Clock.AfterFunc(0, p.prepareJournal)
	}
}

// prepareJournal takes the sync turn, which Stop waits for.
func (p *Pipeline) prepareJournal() {
	p.syncTurn <- struct{}{}
	defer func() { <-p.syncTurn }()
	defer p.preparing.Store(false)
	if p.Err() != nil {
		return
	}
	if err := p.Journal.Prepare(); err != nil {
		p.Fail(err)
	}
}

// Shrink readies the journal for the last checkpoint of an orderly stop.
func (p *Pipeline) Shrink() error {
	p.syncTurn <- struct{}{}
	p.writeTurn <- struct{}{}
	defer func() { <-p.writeTurn; <-p.syncTurn }()
	if err := p.Err(); err != nil {
		return err
	}
	return p.Journal.Shrink()
}
