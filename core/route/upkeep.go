package route

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// keptSenders is how many producers a topic is sure to remember, if they have not gone silent. It has room for twice that.
const keptSenders = 1 << 15

// Resume follows recovery. The clocks of the held records start again, and stand still until their producers are back.
func (a *Aligner) Resume(now time.Time) {
	a.started = now
	for _, s := range a.everySender() {
		if s.away, s.lastSeen = true, now; s.ProducerID < 0 {
			s.orphan, a.orphans = true, append(a.orphans, s)
			delete(a.senders, s.key())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(a.queues)) {
		q := a.queues[key]
		for _, r := range q.runs {
			r.since, r.sender.top = now, max(r.sender.top, r.assumed)
		}
		a.restless = append(a.restless, q)
	}
}

func (a *Aligner) everySender() []*sender {
	senders := slices.Concat(slices.Collect(maps.Values(a.senders)), a.orphans)
	slices.SortFunc(senders, func(a, b *sender) int {
		return cmp.Or(cmp.Compare(a.ProducerID, b.ProducerID), cmp.Compare(a.Connection, b.Connection))
	})
	return senders
}

// Excuse stops the settle clocks up to a time, for one connection's producer or, if connection is 0, for all: they
// cannot deliver until then.
func (a *Aligner) Excuse(connection int64, until time.Time) {
	for _, s := range slices.AppendSeq(slices.Clone(a.orphans), maps.Values(a.senders)) {
		if (connection == 0 || s.Connection == connection) && until.After(s.excused) {
			s.excused = until
		}
	}
}

// excuseOrphans restarts the settle clocks of the orphans that a sender may be.
func (a *Aligner) excuseOrphans(s *sender, now time.Time) {
	for _, orphan := range a.orphans {
		if s.carriesOn(orphan) {
			orphan.excused = now
		}
	}
}

// makeRoom forgets the idlest senders if there are too many, as there are where each record comes by a new connection.
// One that comes back is taken for as old as its id or connection allows.
func (a *Aligner) makeRoom() {
	if len(a.senders) < 2*max(keptSenders, a.crowd) {
		return
	}
	senders := slices.DeleteFunc(a.everySender(), func(s *sender) bool { return s.orphan || s.held > 0 })
	slices.SortStableFunc(senders, func(a, b *sender) int { return a.lastSeen.Compare(b.lastSeen) })
	for _, s := range senders[:max(len(senders)-keptSenders, 0)] {
		delete(a.senders, s.key())
	}
	a.crowd = len(a.senders)
}

// Sweep forgets silent producers, and returns how many of the oldest growths no producer can be behind any more.
func (a *Aligner) Sweep(now time.Time) (spent int) {
	maps.DeleteFunc(a.senders, func(_ senderKey, s *sender) bool { return s.held == 0 && now.Sub(s.lastSeen) > countLifetime })
	a.orphans = slices.DeleteFunc(a.orphans, func(s *sender) bool { return s.held == 0 && now.Sub(a.started) > reconnectWindow })
	for _, growth := range a.Growths {
		if now.Sub(time.UnixMilli(growth.Millis)) < countLifetime || a.heldRecords > 0 {
			return spent
		}
		for _, s := range a.senders {
			if s.hashes != 0 && s.floor <= growth.From && (s.top <= growth.From || now.Sub(s.lastOld) < countLifetime) {
				return spent
			}
		}
		spent++
	}
	return spent
}

// Producer describes a producer that has written to the topic lately.
type Producer struct {
	Origin
	Hashes Hashes
	// Count is the highest partition count that it has shown it knows.
	Count    int32
	LastSeen time.Time
}

// Producers returns the producers seen lately, the most recent first.
func (a *Aligner) Producers() []Producer {
	var producers []Producer
	for _, s := range a.senders {
		if !s.away {
			producers = append(producers, Producer{Origin: s.Origin, Hashes: s.hashes, Count: s.top, LastSeen: s.lastSeen})
		}
	}
	slices.SortFunc(producers, func(a, b Producer) int {
		return cmp.Or(b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ProducerID, b.ProducerID), cmp.Compare(a.Connection, b.Connection))
	})
	return producers
}
