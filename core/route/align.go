package route

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// countLifetime is how long a count stays a candidate after a growth, and after the last producer that used it.
	// Stock clients refresh their metadata at least every ten minutes.
	countLifetime = 30 * time.Minute
	// reconnectWindow is how long after a restart a new connection may be an old producer coming back.
	reconnectWindow = time.Minute
	// sampled is how many records of each batch are looked at while their producer is not between two counts. A lane's
	// oldest records come first, so these are the ones that would tell.
	sampled = 2
)

// Growth is a rise in the partition count that producers may not all have learnt of.
type Growth struct {
	From   int32 `json:"from"`
	Millis int64 `json:"millis"`
	// NextProducerID is the lowest id handed out after it.
	NextProducerID int64 `json:"next_producer_id"`
}

// Aligner keeps a producer from overtaking itself when it learns a new partition count, and a key's later records
// leave by a new lane while its earlier ones still wait in the old. Its zero value works, and its topic's lock guards it.
type Aligner struct {
	// Growths are stored, oldest first, as are the held records. The rest is not.
	Growths []Growth
	// Late counts the records that came after the wait for them had ended.
	Late int64
	// Releases counts the entries that have moved held records to their partitions.
	Releases int64

	holds
	senders map[senderKey]*sender
	// crowd is how many senders were left when room was last made.
	crowd   int
	orphans []*sender
	started time.Time
	counts  []int32
	// frozen is set from Freeze until the state of that moment is in thawed.
	frozen bool
	thawed []byte
}

// Terms are the circumstances of one call.
type Terms struct {
	Partitions int32
	// Settle is how long a lane must be quiet to be taken for drained.
	Settle time.Duration
	// MaxBytes bounds a merged batch.
	MaxBytes int
	Now      time.Time
	// Crowded says that all topics together hold too much.
	Crowded bool
}

// Align takes the lanes of a placed and split request that are not dropped. If any of their records must wait, or any
// held record need wait no more, it sets the work's Pieces anew and returns the entry that records this.
func (a *Aligner) Align(w *Work, from Origin, terms Terms) (entry []byte) {
	first := slices.IndexFunc(w.Lanes, func(lane Lane) bool { return !lane.Dropped })
	if first < 0 {
		return nil
	}
	a.thaw()
	a.counts = a.counts[:0]
	for _, growth := range a.Growths {
		a.counts = append(a.counts, growth.From)
	}
	a.counts = append(a.counts, terms.Partitions)
	from.ProducerID = w.Lanes[first].traits.ProducerID
	s := a.greet(w, from, terms.Now)
	careful := a.learn(w, s, terms)
	a.begin()
	if !careful && a.heldRecords == 0 {
		if s.learnt {
			a.writeSender(s)
		}
		return a.end()
	}
	w.merged, w.ages = w.merged[:0], resized(w.ages, len(w.records))
	for _, lane := range w.Lanes {
		for record := lane.from; record < lane.to && !lane.Dropped; record++ {
			w.merged, w.ages[record] = append(w.merged, record), age{proved: s.top, assumed: s.top, highest: terms.Partitions}
		}
	}
	if careful {
		a.date(w, s, terms.Now)
	}
	if s.learnt {
		a.writeSender(s)
	}
	a.admit(w, s, terms)
	a.releaseDue(w, terms)
	w.merge(terms.MaxBytes)
	return a.end()
}

// greet returns the state of the producer that a request comes from.
func (a *Aligner) greet(w *Work, from Origin, now time.Time) *sender {
	s := a.sender(from)
	fresh := s.floor == 0
	if fresh {
		s.floor = a.counts[len(a.counts)-1]
		for _, growth := range slices.Backward(a.Growths) {
			if a.predates(from, growth) {
				s.floor = growth.From
			}
		}
		s.top, s.learnt = s.floor, true
	}
	s.Origin, s.lastSeen = from, now
	if s.away {
		s.away, s.switched = false, now
	}
	if fresh && len(a.orphans) > 0 {
		a.inherit(s, a.fitting(w, AnyHash), now)
	}
	return s
}

// inherit gives a new sender what is known of the orphans that it may be: those whose hash fits its first request.
func (a *Aligner) inherit(s *sender, fitting Hashes, now time.Time) {
	var hashes Hashes
	var last *sender
	for _, orphan := range a.orphans {
		if s.carriesOn(orphan) && (orphan.hashes&fitting != 0 || orphan.held > 0) {
			orphan.away, orphan.switched = false, now
			s.floor, hashes, last = min(s.floor, orphan.floor), hashes|orphan.hashes&fitting, orphan
		}
	}
	if last != nil {
		s.narrow(cmp.Or(hashes, fitting))
		s.top, s.switched, s.stamps = max(s.floor, last.top), now, maps.Clone(last.stamps)
	}
}

// fitting keeps the hashes that can have put all of a request's records on their lanes.
func (a *Aligner) fitting(w *Work, hashes Hashes) Hashes {
	for _, lane := range w.Lanes {
		for record := lane.from; record < lane.to && !lane.Dropped && hashes != 0; record++ {
			hashes = hashes.Narrow(w.records[record].Key, lane.Partition, a.counts)
		}
	}
	return hashes
}

func (a *Aligner) sender(from Origin) *sender {
	s := a.senders[from.key()]
	if s == nil {
		if a.senders == nil {
			a.senders = map[senderKey]*sender{}
		}
		a.makeRoom()
		s = &sender{Origin: from, hashes: AnyHash}
		a.senders[from.key()] = s
	}
	return s
}

// predates reports whether a producer may have placed records before a growth.
func (a *Aligner) predates(from Origin, growth Growth) bool {
	if from.ProducerID >= 0 {
		return from.ProducerID < growth.NextProducerID
	}
	return from.Since.UnixMilli() <= growth.Millis
}

// learn narrows down a sender's hash, and reports whether it is between two counts, so that each record matters.
func (a *Aligner) learn(w *Work, s *sender, terms Terms) (careful bool) {
	if s.floor < terms.Partitions && s.top == terms.Partitions && s.hashes.sure() && s.held == 0 && s.quietSince(s.lastOld, terms.Settle, terms.Now) {
		s.floor, s.settled = s.top, true
	}
	s.floor = max(s.floor, a.counts[0])
	s.top = max(s.top, s.floor)
	if s.floor == terms.Partitions && s.hashes.sure() && !a.sampleIsStale(w, s) {
		return false
	}
	hashes := a.fitting(w, s.hashes)
	s.narrow(hashes)
	if hashes == 0 || len(a.counts) == 1 {
		return false
	}
	if s.floor > a.counts[0] {
		a.lowerFloor(w, s)
	}
	return s.floor < terms.Partitions
}

// lowerFloor takes in records that are older than their sender was thought to have: it is older than its connection or
// its id, or they are later than any wait.
func (a *Aligner) lowerFloor(w *Work, s *sender) {
	for _, lane := range w.Lanes {
		for record := lane.from; record < lane.to && !lane.Dropped; record++ {
			found := s.ageOf(w.records[record].Key, lane.Partition, a.counts, 0)
			if found.highest >= s.floor {
				continue
			}
			if s.floor, s.learnt = found.proved, true; !s.settled { // its switch is still to come
				s.top, s.lanes = found.proved, nil
			}
		}
	}
}

// sampleIsStale reports whether a glance at the request finds a record that was not placed under the current count.
func (a *Aligner) sampleIsStale(w *Work, s *sender) bool {
	current := a.counts[len(a.counts)-1:]
	for _, lane := range w.Lanes {
		for record := lane.from; record < min(lane.to, lane.from+sampled) && !lane.Dropped; record++ {
			if s.hashes.Narrow(w.records[record].Key, lane.Partition, current) == 0 {
				return true
			}
		}
		if len(a.counts) == 1 {
			break // only a custom hash is left to find, and any lane shows that
		}
	}
	return false
}

// date finds each record's age, notes what that proves, and sorts the work's records from old to new.
func (a *Aligner) date(w *Work, s *sender, now time.Time) {
	for _, lane := range w.Lanes {
		if lane.Dropped {
			continue
		}
		state := s.lane(lane.Partition)
		for i := lane.from; i < lane.to; i++ {
			record := &w.records[i]
			reached := state.reached
			if record.Timestamp < s.stamps[reached] {
				reached = 0 // it is being sent again
			}
			w.ages[i] = s.ageOf(record.Key, lane.Partition, a.counts, reached)
			if len(record.Key) > 0 {
				a.note(s, state, w.ages[i], record.Timestamp, now)
			}
		}
	}
	mixed := false
	for _, i := range w.merged {
		record := &w.records[i]
		w.ages[i].assumed = s.returned(w.ages[i], record.Key, record.Timestamp, w.Lanes[w.laneOf[i]].Partition, a.counts)
		mixed = mixed || w.ages[i].assumed != w.ages[w.merged[0]].assumed
	}
	if !mixed {
		return
	}
	// A record sorts no earlier than one of the same order key that is ahead of it on its lane.
	w.ranks = resized(w.ranks, len(w.records))
	for _, lane := range w.Lanes {
		rank := int32(0)
		for i := lane.from; i < lane.to && !lane.Dropped; i++ {
			if rank = max(rank, w.ages[i].assumed); !w.derivedKeys {
				rank = w.ages[i].assumed
			}
			w.ranks[i] = rank
		}
	}
	slices.SortStableFunc(w.merged, func(i, j int32) int { return cmp.Compare(w.ranks[i], w.ranks[j]) })
}

func (a *Aligner) note(s *sender, lane *laneState, found age, timestamp int64, now time.Time) {
	if found.highest < s.top {
		if lane.abandoned || s.settled {
			a.Late++
		}
		if !s.lastOld.Equal(now) { // once a request
			a.excuseOrphans(s, now)
		}
		lane.lastOld, s.lastOld = now, now
	}
	if found.assumed > s.top {
		s.top, s.switched, s.settled = found.assumed, now, false
	}
	if found.proved > s.floor {
		lane.reached = max(lane.reached, found.proved)
		if stamp, ok := s.stamps[found.proved]; !ok || timestamp < stamp {
			if s.stamps == nil {
				s.stamps = map[int32]int64{}
			}
			s.stamps[found.proved], s.learnt = timestamp, true
		}
	}
}
