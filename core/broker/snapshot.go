package broker

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/catalog"
	"weir/core/compact"
	"weir/core/fault"
	"weir/core/route"
)

// The topicSet's snapshot, in which numbers and lengths are varints:
//
//	a catalogSnapshot  length, then JSON
//	topics             count, then each:
//	  a topicSnapshot  length, then JSON
//	  its held records length, then the aligner's snapshot
//	  its producers
//	  partitions       each: the offset after its last keyed record, its log, then its transactions
type catalogSnapshot struct {
	ClusterID string            `json:"cluster_id"`
	Defaults  catalog.Settings  `json:"defaults"`
	Plugins   []*catalog.Plugin `json:"plugins,omitempty"`
}

type topicSnapshot struct {
	Topic       catalog.Topic           `json:"topic"`
	History     route.History           `json:"history"`
	Growths     []route.Growth          `json:"growths,omitempty"`
	Readers     route.Readers           `json:"readers,omitempty"`
	Compactions map[int32]compact.State `json:"compactions,omitempty"`
}

var errBadSnapshot = fmt.Errorf("%w: the stored catalog does not fit its layout", fault.ErrDamaged)

// Snapshot implements journal.Part.
func (ts *topicSet) Snapshot() []byte {
	whole := catalogSnapshot{ClusterID: ts.clusterID, Defaults: ts.defaults, Plugins: ts.storedPlugins()}
	topics := ts.all()
	data := kbin.AppendVarint(kbin.AppendVarintBytes(nil, mustEncode(nil, whole)), int32(len(topics)))
	for _, t := range topics {
		view := t.view.Load()
		data = kbin.AppendVarintBytes(data, mustEncode(nil, topicSnapshot{Topic: view.Topic, History: t.history, Growths: t.aligner.Growths, Readers: t.readers, Compactions: view.compactions()}))
		data = kbin.AppendVarintBytes(data, t.aligner.Snapshot())
		data = t.sequences.Snapshot(data)
		for _, p := range view.partitions {
			data = p.snapshotTransactions(p.log.Snapshot(kbin.AppendVarlong(data, p.keyedEnd)))
		}
	}
	return data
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
			p.keyedEnd, p.compaction = r.Varlong(), saved.Compactions[p.log.Partition()]
			p.log.Restore(r)
			t.restoreTransactions(p, r)
		}
	}
	return r.Complete()
}
