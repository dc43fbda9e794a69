package broker

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"weir/core/catalog"
	"weir/core/log"
)

// topicSet is the journal.Part that holds the catalog and every topic. An entry for one topic needs only that topic's
// lock, so topics are written to side by side.
type topicSet struct {
	store *log.Store
	// clusterID is fixed once the broker is open.
	clusterID string
	// losses is set only during recovery.
	losses   *losses
	replayed appendEntry

	// edits is held by whoever changes the catalog, and guards the fields up to mu.
	edits      sync.Mutex
	partitions int
	// deleted topics keep their files until the next checkpoint.
	deleted []*topic
	locked  []*topic

	// mu is taken last. The fields after it are written with both locks, and read with either.
	mu     sync.RWMutex
	byName map[string]*topic
	byID   map[catalog.TopicID]*topic
	shared
}

// shared is what the settings of any topic may refer to. Its maps are replaced, never written to.
type shared struct {
	defaults catalog.Settings
	plugins  map[string]*catalog.Plugin
	// removedPlugins are those whose file may still be in the plugin directory.
	removedPlugins map[string]*catalog.Plugin
	// revision counts the changes to the above.
	revision int64
}

func newTopicSet(store *log.Store) *topicSet {
	return &topicSet{store: store, byName: map[string]*topic{}, byID: map[catalog.TopicID]*topic{}}
}

// Lock stops every writer. Nothing else holds the locks of two topics, so any order will do.
func (ts *topicSet) Lock() {
	ts.edits.Lock()
	ts.locked = ts.unsorted()
	for _, t := range ts.locked {
		t.mu.Lock()
	}
}

// Unlock undoes Lock.
func (ts *topicSet) Unlock() {
	for _, t := range ts.locked {
		t.mu.Unlock()
	}
	ts.locked = nil
	ts.edits.Unlock()
}

func (ts *topicSet) named(name string) (*topic, error) {
	ts.mu.RLock()
	t := ts.byName[name]
	ts.mu.RUnlock()
	if t == nil {
		return nil, unknownTopic(name)
	}
	return t, nil
}

func (ts *topicSet) withID(id catalog.TopicID) *topic {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	return ts.byID[id]
}

func (ts *topicSet) current() shared {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	return ts.shared
}

// all returns the topics, sorted by name.
func (ts *topicSet) all() []*topic { return sortByName(ts.unsorted()) }

func (ts *topicSet) unsorted() []*topic {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	return slices.AppendSeq(make([]*topic, 0, len(ts.byName)), maps.Values(ts.byName))
}

func sortByName(topics []*topic) []*topic {
	slices.SortFunc(topics, func(a, b *topic) int { return cmp.Compare(a.view.Load().Name, b.view.Load().Name) })
	return topics
}

func (ts *topicSet) logs() []*log.Log { return logsOf(ts.all()) }

func logsOf(topics []*topic) []*log.Log {
	var logs []*log.Log
	for _, t := range topics {
		logs = append(logs, t.view.Load().logs()...)
	}
	return logs
}
