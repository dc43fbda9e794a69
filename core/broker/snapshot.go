package broker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/journal"
	"weir/core/route"
)

// The topicSet's snapshot, in which numbers and lengths are varints:
//
//	a catalogSnapshot  length, then JSON
//	topics             count, then each:
//	  a topicSnapshot  length, then JSON
//	  its held records length, then the aligner's snapshot
//	  its producers
//	  partitions       each: the offset after its last keyed record, its compact.State (length, then JSON, or
//	                   nothing if it was never compacted), its log, then its transactions
type catalogSnapshot struct {
	ClusterID string            `json:"cluster_id"`
	Defaults  catalog.Settings  `json:"defaults"`
	Plugins   []*catalog.Plugin `json:"plugins,omitempty"`
}

type topicSnapshot struct {
	Topic   catalog.Topic  `json:"topic"`
	History route.History  `json:"history"`
	Growths []route.Growth `json:"growths,omitempty"`
	Readers route.Readers  `json:"readers,omitempty"`
}

var errBadSnapshot = fmt.Errorf("%w: the stored catalog does not fit its layout", fault.ErrDamaged)

// frozenTopic is a topic at the moment of a snapshot that is being taken. The topic's lock guards it.
type frozenTopic struct {
	// view is nil if none is.
	view       *topicView
	head       *topicSnapshot
	partitions journal.Capture[int32]
}

// Freeze implements journal.Part.
func (ts *topicSet) Freeze() func() []byte {
	whole := mustEncode(nil, catalogSnapshot{ClusterID: ts.clusterID, Defaults: ts.defaults, Plugins: ts.storedPlugins()})
	topics := ts.unsorted()
	for _, t := range topics {
		t.frozen.view = t.view.Load()
		t.frozen.partitions.Begin()
		t.sequences.Freeze()
		t.aligner.Freeze()
	}
	return func() []byte {
		data := kbin.AppendVarint(kbin.AppendVarintBytes(nil, whole), int32(len(topics)))
		for _, t := range sortByName(topics) {
			data = t.finishSnapshot(data)
		}
		return data
	}
}

func (t *topic) finishSnapshot(data []byte) []byte {
	t.mu.Lock()
	t.keepHead()
	head, holds := t.frozen.head, t.aligner.TakeFrozen()
	t.mu.Unlock()
	data = kbin.AppendVarintBytes(kbin.AppendVarintBytes(data, mustEncode(nil, head)), holds)
	data = t.sequences.Snapshot(data, &t.mu)
	numbers := func(yield func(int32) bool) {
		for number := int32(0); number < head.Topic.Partitions && yield(number); number++ {
		}
	}
	data, _ = t.frozen.partitions.Finish(data, &t.mu, numbers, t.appendPartition, cmp.Compare)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.frozen = frozenTopic{}
	return data
}

// keepHead comes before a change to what a topicSnapshot has. It needs mu.
func (t *topic) keepHead() {
	if f := &t.frozen; f.view != nil && f.head == nil {
		f.head = &topicSnapshot{Topic: f.view.Topic, History: t.history.Clone(), Growths: t.aligner.Growths, Readers: maps.Clone(t.readers)}
	}
}

// keepPartition comes before a change to what is stored of a partition. It needs mu.
func (t *topic) keepPartition(number int32) {
	if f := &t.frozen; f.view != nil && number < f.view.Partitions {
		f.partitions.Keep(number, t.appendPartition)
	}
}

func (t *topic) appendPartition(dst []byte, number int32) []byte {
	p := t.frozen.view.partitions[number]
	var compaction []byte
	if p.compaction.Cleaned > 0 {
		compaction = mustEncode(nil, p.compaction)
	}
	dst = kbin.AppendVarintBytes(kbin.AppendVarlong(dst, p.keyedEnd), compaction)
	return p.snapshotTransactions(p.log.Snapshot(dst))
}

// Restore implements journal.Part.
func (ts *topicSet) Restore(snapshot []byte) error {
	r := &kbin.Reader{Src: snapshot}
	var whole catalogSnapshot
	if err := json.Unmarshal(r.VarintBytes(), &whole); err != nil {
		return err
	}
	if slices.Contains(whole.Plugins, nil) {
		return errBadSnapshot
	}
	ts.clusterID, ts.defaults = whole.ClusterID, whole.Defaults
	for _, plugin := range whole.Plugins {
		ts.setPlugin(plugin)
	}
	for range r.VarintArrayLen() {
		var saved topicSnapshot
		if err := json.Unmarshal(r.VarintBytes(), &saved); err != nil {
			return err
		}
		if len(saved.History) == 0 || slices.Contains(saved.History, nil) || int(saved.Topic.Partitions) > len(r.Src) || ts.byID[saved.Topic.ID] != nil {
			return errBadSnapshot
		}
		t := ts.putTopic(&edit{Topic: &saved.Topic})
		t.history, t.aligner.Growths, t.readers = saved.History, saved.Growths, saved.Readers
		t.handoffs.any.Store(t.history.HasHandoffs())
		if err := t.aligner.Apply(r.VarintBytes()); err != nil {
			return err
		}
		t.sequences.Restore(r)
		for _, p := range t.view.Load().partitions {
			p.keyedEnd = r.Varlong()
			if compaction := r.VarintBytes(); len(compaction) > 0 && json.Unmarshal(compaction, &p.compaction) != nil {
				return errBadSnapshot
			}
			p.log.Restore(r)
			t.restoreTransactions(p, r)
		}
	}
	return r.Complete()
}
