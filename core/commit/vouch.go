package commit

import (
	"time"

	"weir/core/journal"
)

// vouchDelay is how long the last frames that were synced may look like a tail that a power cut could have torn.
const vouchDelay = time.Second

// confirm needs mu.
func (p *Pipeline) confirm(synced journal.Position) {
	p.Journal.Confirm(synced)
	if p.confirmed = synced; synced > p.vouched && p.voucher == nil {
		p.voucher = p.Clock.AfterFunc(vouchDelay, p.vouch)
	}
}

// vouch lets recovery tell damage from a torn tail, even if no other frame follows the last sync.
func (p *Pipeline) vouch() {
	p.writeTurn <- struct{}{}
	defer func() { <-p.writeTurn }()
	p.mu.Lock()
	due := p.err == nil && p.confirmed > p.vouched
	if p.voucher = nil; due {
		p.vouched = p.confirmed
	}
	p.mu.Unlock()
	if !due {
		return
	}
	if err := p.Journal.Vouch(); err != nil {
		p.Fail(err)
	}
}
