package crash

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"weir/core/catalog"
	"weir/core/txn"
	"weir/tests/harness/dice"
)

const (
	plugin = "custom"
	// syncInterval is the promise of the topics under `interval`.
	syncInterval = 150 * time.Millisecond
	// Producers send to the first lanes only, and always send a key by the same one.
	lanes, keys = 2, 8

	readers, transactionGroup, transactionalID = "readers", "tally", "transactor"
)

// model is what clients have been promised.
type model struct {
	topics  []*topic
	records []*record
	// powerWasCut is set from a power cut until the model has taken in what that cost.
	powerWasCut bool
	plugin      either[string]

	transactor txn.Producer
	// open is the transaction under way. Each one stages its number as an offset, so that its outcome can be read.
	open                        *transaction
	transactions, lastCommitted int64
}

// either is a value that a request may be changing.
type either[T comparable] struct{ acknowledged, asked T }

func (e either[T]) allows(value T) bool { return value == e.acknowledged || value == e.asked }

func settled[T comparable](value T) either[T] { return either[T]{value, value} }

type topic struct {
	name     string
	settings catalog.Values
	// Under a lossy flush policy, a power cut may take acknowledged records.
	lossy      bool
	partitions either[int32] // 0 if it does not exist
	records    []*record
	places     map[place]*record
	// read is how far the consumer has come, and shown the highest watermark that it has been given.
	read, shown map[int32]int64
	commits     map[int32]either[int64]
	producer
	// transactional has the transactor's next sequence on each lane.
	transactional [lanes]int32
}

type place struct {
	partition int32
	offset    int64
}

type record struct {
	id    int
	key   byte
	topic *topic
	in    *transaction
	sent  time.Time
	// A record is promised once it has been acknowledged or shown, and safe once it must survive a power cut too.
	// One that is gone did not survive, and is not being sent again.
	promised, safe, gone bool
	place                *place
}

type outcome int

const (
	undecided outcome = iota
	committing
	committed
	aborted
)

type transaction struct {
	number  int64
	outcome outcome
	records []*record
	// ready is set once all that it is to do has been acknowledged.
	ready bool
}

// The topics' places in the model.
const (
	plain = iota
	routed
	retained
	compacted
	passing
)

func (w *world) chooseTopics() {
	for i, settings := range []catalog.Values{
		plain:     {},
		routed:    {"partitioner": "sticky"},
		retained:  {"retention.bytes": "1024", "file.delete.delay.ms": dice.Pick(w.random, "0", "500")},
		compacted: {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0.01"},
		passing:   {},
	} {
		flush := dice.Pick(w.random, "durable", plugin, "interval", "os")
		settings["flush.policy"], settings["segment.bytes"] = flush, "1024"
		if flush == "interval" {
			settings["flush.param.ms"] = strconv.FormatInt(syncInterval.Milliseconds(), 10)
		}
		if i == plain || i == routed {
			settings["segment.bytes"] = dice.Pick(w.random, "1024", "4096", "1 MiB")
		}
		t := &topic{name: []string{"plain", "routed", "retained", "compacted", "passing"}[i], settings: settings, lossy: flush == "interval" || flush == "os"}
		logf("%s: %v", t.name, settings)
		t.empty()
		w.topics = append(w.topics, t)
	}
}

// empty makes a topic one that does not exist.
func (t *topic) empty() {
	for _, r := range t.records {
		r.gone = true
	}
	*t = topic{
		name: t.name, settings: t.settings, lossy: t.lossy,
		places: map[place]*record{}, read: map[int32]int64{}, shown: map[int32]int64{}, commits: map[int32]either[int64]{},
	}
}

func (r *record) promise() { r.promised, r.safe = true, r.safe || !r.topic.lossy }

// ripen makes safe what `interval` has had the time to sync.
func (w *world) ripen() {
	if w.troubled || w.server == nil {
		return
	}
	now := w.clock.Now()
	for _, r := range w.records {
		if r.promised && !r.safe && now.Sub(r.sent) > syncInterval && r.topic.settings["flush.policy"] == "interval" {
			r.safe = true
		}
	}
}

func (w *world) decide(x *transaction, outcome outcome) {
	if x.outcome, w.open = outcome, nil; outcome == committed {
		w.lastCommitted = x.number
		for _, r := range x.records {
			r.promised, r.safe = true, true
		}
	}
}

// adopt makes the model match a recovery that has passed its audit.
func (w *world) adopt(f *findings) {
	if w.open != nil {
		w.decide(w.open, f.outcome)
	}
	w.transactor, w.plugin = f.transactor, settled(f.plugin)
	for _, t := range w.topics {
		found := f.topics[t]
		if found == nil {
			t.empty()
			continue
		}
		t.partitions = settled(int32(len(found.ends)))
		if slices.Max(found.starts) > 0 {
			w.tally["starts after retention"]++
		}
		t.transactional = [lanes]int32{}
		t.resume(w.powerWasCut && t.lossy)
		for number, end := range found.ends {
			partition := int32(number)
			t.commits[partition], t.shown[partition] = settled(found.commits[number]), end
			t.read[partition] = found.commits[number]
		}
		// An offset below a commit stays taken, even if its record is lost.
		maps.DeleteFunc(t.places, func(at place, r *record) bool { return !r.safe && at.offset >= t.commits[at.partition].acknowledged })
		for _, r := range t.records {
			if at, present := found.places[r]; present {
				r.promised, r.safe, r.place, t.places[at] = true, true, &at, r
			} else if r.promised || !slices.ContainsFunc(t.flights, func(f *flight) bool { return slices.Contains(f.records, r) }) {
				r.gone, r.promised = true, false
			}
		}
		w.tally["losses that the policy allowed"] += found.allowedLosses
	}
	w.powerWasCut = false
}
