package broker

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/compact"
	"weir/core/fault"
	"weir/core/log"
	"weir/core/producer"
	"weir/core/route"
	"weir/core/txn"
)

// topic is one topic's state. Whoever holds mu is its one writer.
type topic struct {
	id     catalog.TopicID
	dir    *log.Dir
	stream commit.Stream
	// view is replaced, under mu, by each change.
	view atomic.Pointer[topicView]
	// gone is set, under mu, when the topic is deleted.
	gone     atomic.Bool
	handoffs handoffs
	listings listings
	meters   topicMeters

	mu        sync.Mutex
	sequences producer.Sequences
	history   route.History
	aligner   route.Aligner
	readers   route.Readers
	frozen    frozenTopic
	// destinations has, by producer id, the partitions on which a transaction is open.
	destinations map[int64][]int32
	// appends counts the calls to append, to tell which partitions the one at hand has touched.
	appends uint64
	syncer  syncer
	caps    caps
	share   share
	changes []*change // the first is under way
	// ticking is set while a look at the held records is scheduled.
	ticking      bool
	failedChange string
	lateLogged   int64
	lateLoggedAt time.Time
}

// topicView is what a request needs to know of a topic. It never changes, so it is read without a lock.
type topicView struct {
	catalog.Topic
	partitions []*partition
	// The rest is not stored. It is made from the above, outside of any entry, and is missing during recovery.
	config   *catalog.Config
	policies policies
	// router is nil unless the topic is routed.
	router *route.Router
}

// partition is guarded by its topic's mu, but for the log, which has a lock of its own.
type partition struct {
	log *log.Log
	// keyedEnd is the offset after the last record with a key.
	keyedEnd   int64
	compaction compact.State
	// transactions is nil until the first transactional batch. It is read without the lock.
	transactions atomic.Pointer[txn.Index]

	// tail is where the next piece goes, if tailOf is the topic's count of appends. So with laneOf, for a batch sent here.
	tail           log.Tail
	tailOf, laneOf uint64
}

func (v *topicView) logs() []*log.Log {
	logs := make([]*log.Log, len(v.partitions))
	for i, p := range v.partitions {
		logs[i] = p.log
	}
	return logs
}

func (v *topicView) partition(number int32) (*partition, error) {
	if number < 0 || int(number) >= len(v.partitions) {
		return nil, fault.New(kerr.UnknownTopicOrPartition, "topic %s has no partition %d", v.Name, number)
	}
	return v.partitions[number], nil
}

// checkEpoch compares the leader epoch that a client knows, if it sent one.
func (v *topicView) checkEpoch(epoch int32) error {
	switch {
	case epoch < 0 || epoch == v.LeaderEpoch:
		return nil
	case epoch < v.LeaderEpoch:
		return fault.New(kerr.FencedLeaderEpoch, "topic %s has moved on to leader epoch %d", v.Name, v.LeaderEpoch)
	}
	return fault.New(kerr.UnknownLeaderEpoch, "topic %s is only at leader epoch %d", v.Name, v.LeaderEpoch)
}

// holdsKeys needs mu.
func (t *topic) holdsKeys() bool {
	for _, p := range t.view.Load().partitions {
		if p.keyedEnd > p.log.Offsets().Start {
			return true
		}
	}
	return false
}

func (t *topic) wakeReaders() {
	t.handoffs.changed()
	for _, p := range t.view.Load().partitions {
		p.log.Wake()
	}
}

func unknownTopic(name string) error {
	return fault.New(kerr.UnknownTopicOrPartition, "there is no topic %.249q", name)
}
