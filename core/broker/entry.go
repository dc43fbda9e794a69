package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/compact"
	"weir/core/route"
)

// An entry of the topicSet starts with its kind. An append is drawn in entry_append.go. An edit is JSON.
const (
	kindAppend = 'A'
	kindEdit   = 'E'
)

// edit is an entry that changes anything but records. Exactly one of its first four fields is set.
type edit struct {
	Defaults *catalog.Settings `json:"defaults,omitempty"`
	Plugin   *catalog.Plugin   `json:"plugin,omitempty"`
	// Topic creates a topic or replaces what is known of it, together with a new Generation or a Growth, if set.
	Topic *catalog.Topic `json:"topic,omitempty"`
	// Of names the topic that the fields after Growth are about.
	Of *catalog.TopicID `json:"of,omitempty"`

	Generation *route.Generation `json:"generation,omitempty"`
	Growth     *route.Growth     `json:"growth,omitempty"`

	Delete bool `json:"delete,omitempty"`
	// Starts are new log start offsets, by partition.
	Starts    map[int32]int64 `json:"starts,omitempty"`
	Compacted *compact.Step   `json:"compacted,omitempty"`
	// ExpireBefore forgets the producers that have been silent since this time.
	ExpireBefore int64 `json:"expire_before,omitempty"`
	// SpentGrowths is how many of the oldest growths every producer has learnt of.
	SpentGrowths int `json:"spent_growths,omitempty"`
	// Readers are added to what is known of groups, and ForgetReaders are dropped.
	Readers       route.Readers `json:"readers,omitempty"`
	ForgetReaders []string      `json:"forget_readers,omitempty"`

	// ready completes a changed topic's view before requests see it. It is not stored.
	ready func(*topicView)
}

func mustEncode(prefix []byte, value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return append(prefix, encoded...)
}

// submitEdit writes an edit and applies it. It needs the lock of t, if the edit is about a topic that exists, and
// topicSet.edits, if it changes the catalog. A changed topic's records are synced with it.
func (b *Broker) submitEdit(t *topic, e *edit) *commit.Ticket {
	ticket := &commit.Ticket{Entry: commit.Entry(ownerTopics, mustEncode([]byte{kindEdit}, e))}
	if t != nil && e.Topic != nil {
		ticket.Stream = &t.stream
	}
	// First, so that no append to a new topic can get ahead of it.
	b.pipeline.SubmitDurable(ticket)
	if err := b.topics.applyEdit(e); err != nil {
		panic(err)
	}
	if e.Topic != nil {
		b.groups.SetTopic(e.Topic.Name, e.Topic.ID, e.Topic.Partitions)
	}
	return ticket
}

// Apply implements journal.Part.
func (ts *topicSet) Apply(entry []byte) error {
	if len(entry) > 0 && entry[0] == kindAppend {
		return ts.replayAppend(entry)
	}
	if len(entry) == 0 || entry[0] != kindEdit {
		return errors.New("an entry is of no known kind")
	}
	var e edit
	if err := json.Unmarshal(entry[1:], &e); err != nil {
		return err
	}
	return ts.applyEdit(&e)
}

func (ts *topicSet) applyEdit(e *edit) error {
	switch {
	case e.Topic != nil:
		ts.putTopic(e)
	case e.Of != nil:
		t := ts.withID(*e.Of)
		if t == nil {
			return fmt.Errorf("an entry names topic %s, which does not exist", e.Of)
		}
		if e.Delete {
			ts.deleteTopic(t)
		}
		return t.applyEdit(e)
	default:
		ts.putShared(e)
	}
	return nil
}

func (ts *topicSet) putShared(e *edit) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.revision++
	if e.Defaults != nil {
		ts.defaults = *e.Defaults
	}
	if e.Plugin != nil {
		ts.setPlugin(e.Plugin)
	}
}

func (ts *topicSet) putTopic(e *edit) *topic {
	view := &topicView{Topic: *e.Topic}
	t := ts.byID[view.ID]
	if t == nil {
		t = &topic{id: view.ID, dir: ts.store.Dir(view.ID.String())}
	} else {
		t.keepHead()
		view.partitions = t.view.Load().partitions
	}
	for number := int32(len(view.partitions)); number < view.Partitions; number++ {
		view.partitions = append(view.partitions, &partition{log: t.dir.NewLog(number)})
		ts.partitions++
	}
	if e.Generation != nil {
		t.history.Begin(e.Generation)
		t.forgetGenerations(view)
	}
	if e.Growth != nil {
		t.aligner.Growths = append(t.aligner.Growths, *e.Growth)
	}
	if e.ready != nil {
		e.ready(view)
	}
	t.view.Store(view)
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.byName[view.Name], ts.byID[view.ID] = t, t
	return t
}

func (ts *topicSet) deleteTopic(t *topic) {
	view := t.view.Load()
	t.gone.Store(true)
	ts.partitions -= len(view.partitions)
	ts.deleted = append(ts.deleted, t)
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.byName, view.Name)
	delete(ts.byID, view.ID)
}

func (t *topic) applyEdit(e *edit) error {
	if e.Compacted != nil {
		return t.applyCompacted(e.Compacted)
	}
	t.keepHead()
	view := t.view.Load()
	if len(e.Starts) > 0 {
		for _, number := range slices.Sorted(maps.Keys(e.Starts)) {
			p, err := view.partition(number)
			if err != nil {
				return err
			}
			t.keepPartition(number)
			p.log.Trim(e.Starts[number])
			p.trimTransactions()
		}
		t.forgetGenerations(view)
	}
	if e.ExpireBefore != 0 {
		t.sequences.Expire(e.ExpireBefore)
	}
	t.aligner.Growths = t.aligner.Growths[min(e.SpentGrowths, len(t.aligner.Growths)):]
	for group, update := range e.Readers {
		t.readers.Update(group, update)
	}
	for _, group := range e.ForgetReaders {
		delete(t.readers, group)
	}
	t.handoffs.changed()
	return nil
}

func (t *topic) forgetGenerations(view *topicView) {
	t.history.Forget(func(partition int32) int64 { return view.partitions[partition].log.Offsets().Start })
	t.handoffs.changed()
	t.handoffs.any.Store(t.history.HasHandoffs())
}
