package broker

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/batch"
	"weir/core/fault"
	"weir/core/group"
	"weir/core/log"
	"weir/core/route"
)

// handoffs is what a topic knows, in memory alone, of who has drained its cuts and who waits.
type handoffs struct {
	// any is set, before the records concerned can be read, if some reader may have to wait.
	any atomic.Bool
	// version rises whenever a held or waiting Fetch should look again.
	version atomic.Int64
	// unmatched counts the fetches that crossed a handoff and belonged to no group.
	unmatched atomic.Int64

	mu       sync.Mutex // taken last
	blockers map[string]route.Blocker
	// since has, for each group that has been held, when it began to wait for a generation's cut.
	since    map[string]heldSince
	watchers []*log.Watcher
}

type heldSince struct {
	generation int
	time       time.Time
}

func (h *handoffs) changed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.blockers)
	h.wake()
}

// changedFor is changed for a commit, which says nothing of other groups.
func (h *handoffs) changedFor(group string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.blockers, group)
	h.wake()
}

// wake needs mu.
func (h *handoffs) wake() {
	h.version.Add(1)
	for _, watcher := range h.watchers {
		watcher.Signal()
	}
	h.watchers = nil
}

func (h *handoffs) watch(watcher *log.Watcher) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchers = append(h.watchers, watcher)
}

func (h *handoffs) unwatch(watcher *log.Watcher) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.Index(h.watchers, watcher); i >= 0 {
		h.watchers = slices.Delete(h.watchers, i, i+1)
	}
}

func (b *Broker) groupsChanged(changes []group.Change) {
	for _, change := range changes {
		if t, err := b.topics.named(change.Topic); err == nil && t.handoffs.any.Load() {
			t.handoffs.changedFor(change.Group)
		}
	}
}

// blockerOf returns what keeps a group from the oldest cut that it has not drained.
func (b *Broker) blockerOf(t *topic, group string) route.Blocker {
	h := &t.handoffs
	h.mu.Lock()
	blocker, known := h.blockers[group]
	version := h.version.Load()
	h.mu.Unlock()
	if known {
		return blocker
	}
	t.mu.Lock()
	view, history, reader := t.view.Load(), slices.Clone(t.history), t.readers[group]
	t.mu.Unlock()
	blocker = reader.Blocker(history, b.groups.Commits(group, view.Name, view.Partitions), view.deliverable, b.clock.Now())

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.since[group].generation != blocker.Generation {
		delete(h.since, group)
	}
	if h.version.Load() == version && !blocker.Doubted {
		if h.blockers == nil {
			h.blockers = map[string]route.Blocker{}
		}
		h.blockers[group] = blocker
	}
	return blocker
}

// deliverable is a route.Deliverable. What cannot be read counts as deliverable, since a delay is better than disorder.
func (v *topicView) deliverable(partition int32, from, until int64) bool {
	found := false
	err := new(log.Scanner).Scan(v.partitions[partition].log, from, until, func(b batch.Batch) (bool, error) {
		found = !b.Control() && b.Count() > 0 && !v.partitions[partition].aborted(b)
		if found && b.BaseOffset() < from && int64(b.Count()) <= b.LastOffset()-b.BaseOffset() {
			// Compaction has thinned the batch, and may have taken all of it that the group had still to read.
			err := batch.Visit(b, func(run []batch.Record) error {
				found = run[len(run)-1].Offset >= from
				return nil
			})
			return !found, err
		}
		return !found, nil
	})
	return found || err != nil
}

// stopFor lowers until to the first handoff on a partition that any of the groups may not pass yet.
func (b *Broker) stopFor(t *topic, groups []string, f *FetchPartition, until int64) int64 {
	available := until
	for _, group := range groups {
		blocker := b.blockerOf(t, group)
		if blocker.Generation == route.NoneUndrained {
			continue
		}
		t.mu.Lock()
		stop, ok := t.history.Stop(f.Partition, blocker.Generation)
		t.mu.Unlock()
		if !ok || stop >= available {
			continue
		}
		if until = min(until, stop); f.Offset >= stop {
			t.handoffs.noteHeld(group, blocker.Generation, b.clock.Now())
		}
	}
	return until
}

func (h *handoffs) noteHeld(group string, generation int, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.since[group]; !known {
		if h.since == nil {
			h.since = map[string]heldSince{}
		}
		h.since[group] = heldSince{generation, now}
	}
}

// Handoff is a group that waits to be given a topic's later records until it has committed past a cut.
type Handoff struct {
	Topic      string    `json:"topic"`
	Group      string    `json:"group"`
	Generation int       `json:"generation"`
	Since      time.Time `json:"since"`
	// Behind has each partition on which the group has still to commit up to the cut.
	Behind []Undrained `json:"behind"`
}

// Undrained is a partition that a group has to commit up to Cut. Position is -1 if it has none there.
type Undrained struct {
	Partition int32 `json:"partition"`
	Position  int64 `json:"position"`
	Cut       int64 `json:"cut"`
}

// Handoffs returns the groups that wait, on one topic or, if name is empty, on any.
func (b *Broker) Handoffs(s *Session, name string) ([]Handoff, error) {
	topics := b.topics.all()
	if name != "" {
		t, err := b.topicFor(s, access.DescribeTopic, name)
		if err != nil {
			return nil, err
		}
		topics = []*topic{t}
	}
	waits := []Handoff{}
	for _, t := range topics {
		if t.handoffs.any.Load() && s.May(access.DescribeTopic, t.view.Load().Name) {
			waits = append(waits, b.handoffsOf(t)...)
		}
	}
	return permitted(s, access.DescribeGroup, waits, func(h Handoff) string { return h.Group }), nil
}

func (b *Broker) handoffsOf(t *topic) []Handoff {
	t.handoffs.mu.Lock()
	held := maps.Clone(t.handoffs.since)
	t.handoffs.mu.Unlock()
	var waits []Handoff
	for _, group := range slices.Sorted(maps.Keys(held)) {
		name, since := t.view.Load().Name, held[group]
		if !b.groups.HasMembers(group, name) {
			t.handoffs.mu.Lock()
			delete(t.handoffs.since, group)
			t.handoffs.mu.Unlock()
		} else if b.blockerOf(t, group).Generation == since.generation {
			waits = append(waits, Handoff{Topic: name, Group: group, Generation: since.generation, Since: since.time, Behind: b.behind(t, group, since.generation)})
		}
	}
	return waits
}

func (b *Broker) behind(t *topic, group string, generation int) []Undrained {
	t.mu.Lock()
	view, history, reader := t.view.Load(), slices.Clone(t.history), t.readers[group]
	t.mu.Unlock()
	var behind []Undrained
	for blocker := range reader.Blockers(history, b.groups.Commits(group, view.Name, view.Partitions), view.deliverable, b.clock.Now()) {
		if blocker.Generation != generation {
			break
		}
		behind = append(behind, Undrained{Partition: blocker.Partition, Position: blocker.Position, Cut: blocker.Cut})
	}
	return behind
}

// ReleaseHandoff lets a group past every cut that a topic has had so far, at the cost of the order of moved keys. It
// returns the generation that the group is released up to.
func (b *Broker) ReleaseHandoff(s *Session, name, group string) (generation int, err error) {
	if err := s.Authorize(access.ReadGroup, group); err != nil {
		return 0, err
	}
	t, err := b.topicFor(s, access.ReadTopic, name)
	if err != nil {
		return 0, err
	}
	t.mu.Lock()
	if t.gone.Load() || !b.groups.Reads(group, name) {
		t.mu.Unlock()
		return 0, fault.New(kerr.GroupIDNotFound, "no group %.200q reads topic %s", group, name)
	}
	generation = t.history.Current().Number
	ticket := b.submitEdit(t, &edit{Of: &t.id, Readers: route.Readers{group: {Released: generation}}})
	t.mu.Unlock()
	b.logger.Warn("a group was released from its handoffs", "topic", name, "group", group, "generation", generation)
	return generation, ticket.Wait()
}
