package route

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/zeebo/xxh3"

	"weir/core/batch"
)

const (
	// No record is held for longer than longestHold, and all are let go once a topic holds maxHeldBytes.
	longestHold  = 30 * time.Second
	maxHeldBytes = 128 << 20
	// What a held record and a run cost in memory, beside the record's bytes.
	recordOverhead = 40
	runOverhead    = 240
)

// holds are the records that have been acknowledged, but wait for earlier ones before they go to their partitions.
type holds struct {
	queues                 map[string]*queue // by order key
	heldRecords, heldBytes int64
	// Every queue is parked at a gate, for what its first run waits for, or else is restless: still to be looked at.
	gates    []*gate
	gateFor  map[gateKey]*gate
	restless []*queue

	// The entry being made.
	entry    []byte
	from     *sender
	released bool
	calls    int64
	waits    []wait
}

// queue is one order key's held records, in the order in which they will be stored.
type queue struct {
	key  string
	runs []*run
	// newest is the highest count of any run.
	newest int32
	// cleared spares a search for the other records of a request that come as the last one to pass the whole queue did.
	cleared clearance
}

type clearance struct {
	call    int64
	lane    int32
	key     uint64
	assumed int32
}

// run is records of one record key that came one after the other, and wait for the same.
type run struct {
	sender        *sender
	keyHash       uint64 // of their record key
	lane, assumed int32
	// guessed is set if the sender's hash was not known yet, so that the records may be older than assumed.
	guessed bool
	waits   []wait
	to      Destination
	traits  batch.Traits
	records []heldRecord
	since   time.Time
}

type heldRecord struct {
	timestamp int64
	body      []byte
}

type gateKey struct {
	sender *sender
	wait
}

type gate struct {
	gateKey
	since  time.Time
	queues []*queue
}

// Held returns how many records wait, and the memory that they take.
func (h *holds) Held() (records, bytes int64) { return h.heldRecords, h.heldBytes }

// admit holds those of the work's records that must wait, and leaves in merged the others that no whole batch has.
func (a *Aligner) admit(w *Work, s *sender, terms Terms) {
	for i := range w.Lanes {
		w.Lanes[i].whole = !w.Lanes[i].Dropped
	}
	if len(w.merged) == 0 {
		return
	}
	oldest := w.ages[w.merged[0]].assumed
	passed := w.merged[:0]
	for _, i := range w.merged {
		lane := &w.Lanes[w.laneOf[i]]
		held := w.keys[i] != nil && a.holdIfNeeded(w, s, i, terms)
		if !held {
			passed = append(passed, i)
		}
		// Whole batches are stored first, so they may have only the oldest records.
		lane.whole = lane.whole && !held && w.ages[i].assumed == oldest && w.destinations[i].Partition == lane.Partition
	}
	w.merged = slices.DeleteFunc(passed, func(i int32) bool { return w.Lanes[w.laneOf[i]].whole })
	w.Pieces = slices.DeleteFunc(w.Pieces, func(p Piece) bool { return p.Lane < 0 || !w.Lanes[p.Lane].whole })
}

func (a *Aligner) holdIfNeeded(w *Work, s *sender, i int32, terms Terms) bool {
	record, lane, found := &w.records[i], &w.Lanes[w.laneOf[i]], w.ages[i]
	a.waits = s.waitsOf(a.waits[:0], record.Key, lane.Partition, found.assumed, a.counts)
	a.waits = slices.DeleteFunc(a.waits, func(on wait) bool { return s.over(on, terms.Settle, terms.Now) })
	position := 0
	if q := a.queues[string(w.keys[i])]; q != nil {
		position = q.place(s, a.counts, clearance{call: a.calls, lane: lane.Partition, assumed: found.assumed, key: xxh3.Hash(record.Key)})
	}
	if position == 0 && len(a.waits) == 0 {
		return false
	}
	r := run{sender: s, lane: lane.Partition, assumed: found.assumed, guessed: !s.hashes.sure(), waits: a.waits, to: w.destinations[i], traits: lane.traits, since: terms.Now}
	a.writeHold(w.keys[i], position, &r, heldRecord{timestamp: record.Timestamp, body: record.Body})
	return true
}

// place returns where a record joins a queue: at the end, unless it is what its own producer's newer records wait for.
func (q *queue) place(s *sender, counts []int32, c clearance) int {
	if c.assumed >= q.newest {
		return len(q.runs)
	}
	if q.cleared == c {
		return 0
	}
	position := len(q.runs)
	for i, r := range slices.Backward(q.runs) {
		if r.keyHash != c.key || !s.carriesOn(r.sender) {
			continue
		}
		assumed := r.assumed
		if r.guessed {
			assumed = s.ageOf(keyOf(r.records[0].body), r.lane, counts, 0).assumed
		}
		// One key's records were sent in the order of their counts, and one lane keeps its own order.
		if assumed <= c.assumed || r.lane == c.lane {
			break
		}
		position = i
	}
	if position == 0 {
		q.cleared = c
	}
	return position
}

// Release sets an empty work's Pieces to the held records that need wait no more, and returns the entry that records
// this, or nil if there are none.
func (a *Aligner) Release(w *Work, terms Terms) (entry []byte) {
	a.begin()
	a.releaseDue(w, terms)
	w.merge(terms.MaxBytes)
	return a.end()
}

// Finish ends the waits of a producer that is known to have nothing more in flight, as at the end of a transaction.
// It reports whether the producer has records held, which may also be behind those of others.
func (a *Aligner) Finish(producerID int64) (holding bool) {
	s := a.senders[senderKey{producerID: producerID}]
	if s == nil || s.held == 0 {
		return false
	}
	for _, q := range a.queues {
		for _, r := range q.runs {
			if r.sender == s {
				r.since = time.Time{}
			}
		}
	}
	for _, g := range a.gates {
		if g.sender == s {
			g.since = time.Time{}
		}
	}
	return true
}

func (a *Aligner) releaseDue(w *Work, terms Terms) {
	full := a.heldBytes > maxHeldBytes || terms.Crowded
	a.gates = slices.DeleteFunc(a.gates, func(g *gate) bool {
		open := full || terms.Now.Sub(g.since) >= longestHold || g.sender.over(g.wait, terms.Settle, terms.Now)
		if open {
			a.restless = append(a.restless, g.queues...)
			delete(a.gateFor, g.gateKey)
		}
		return open
	})
	for _, q := range a.restless {
		due := 0
		for due < len(q.runs) && !a.parks(q, q.runs[due], full, terms) {
			w.takeBack(q.runs[due])
			due++
		}
		if due > 0 {
			a.writeRelease(q, due)
		}
	}
	clear(a.restless)
	a.restless = a.restless[:0]
}

// parks leaves a queue at the gate that one of its runs still waits for, if there is one.
func (a *Aligner) parks(q *queue, r *run, full bool, terms Terms) bool {
	for _, on := range r.waits {
		if r.sender.over(on, terms.Settle, terms.Now) {
			continue
		}
		if full || terms.Now.Sub(r.since) >= longestHold {
			r.sender.lane(on.lane).abandoned = true
			continue
		}
		key := gateKey{r.sender, on}
		g := a.gateFor[key]
		if g == nil {
			if a.gateFor == nil {
				a.gateFor = map[gateKey]*gate{}
			}
			g = &gate{gateKey: key, since: r.since}
			a.gates, a.gateFor[key] = append(a.gates, g), g
		}
		if g.queues = append(g.queues, q); r.since.Before(g.since) {
			g.since = r.since
		}
		return true
	}
	return false
}

// takeBack adds a run's records to those that are to be merged.
func (w *Work) takeBack(r *run) {
	if last := len(w.Lanes) - 1; last < 0 || w.Lanes[last].traits != r.traits {
		w.Lanes = append(w.Lanes, Lane{Dropped: true, traits: r.traits})
	}
	for _, held := range r.records {
		record := batch.Record{Timestamp: held.timestamp, Key: keyOf(held.body), Body: held.body}
		w.merged = append(w.merged, int32(len(w.records)))
		w.records, w.destinations = append(w.records, record), append(w.destinations, r.to)
		w.laneOf = append(w.laneOf, int32(len(w.Lanes)-1))
	}
}

func keyOf(body []byte) []byte { return (&kbin.Reader{Src: body}).VarintBytes() }
