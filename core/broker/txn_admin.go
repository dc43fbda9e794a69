package broker

import (
	"cmp"
	"maps"
	"slices"

	"weir/core/access"
	"weir/core/group"
	"weir/core/producer"
	"weir/core/txn"
)

// TransactionFilter picks transactional ids. An empty field, or a negative LongerThanMillis, picks all.
type TransactionFilter struct {
	States      []string
	ProducerIDs []int64
	// LongerThanMillis is the time since the latest transaction began.
	LongerThanMillis int64
	// Pattern is a regular expression for the whole id.
	Pattern string
}

// ListTransactions returns the transactional ids that pass a filter, sorted.
func (b *Broker) ListTransactions(s *Session, filter TransactionFilter) ([]txn.Status, error) {
	matches, err := group.Matcher(cmp.Or(filter.Pattern, "(?s).*"))
	if err != nil {
		return nil, err
	}
	states, producers, now := slices.Sorted(slices.Values(filter.States)), slices.Sorted(slices.Values(filter.ProducerIDs)), b.nowMillis()
	visible := permitted(s, access.DescribeTransaction, b.transactions.List(), func(t txn.Status) string { return t.TransactionalID })
	return slices.DeleteFunc(visible, func(s txn.Status) bool {
		return !picks(states, s.State.String()) || !picks(producers, s.ID) || !matches(s.TransactionalID) ||
			(filter.LongerThanMillis >= 0 && now-s.StartedMillis <= filter.LongerThanMillis)
	}), nil
}

func picks[T cmp.Ordered](sorted []T, value T) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found || len(sorted) == 0
}

// DescribeTransaction returns a transactional id's status, and the partitions that its unfinished transaction has
// registered or written to.
func (b *Broker) DescribeTransaction(s *Session, transactionalID string) (txn.Status, []TopicPartitions, error) {
	if err := s.Authorize(access.DescribeTransaction, transactionalID); err != nil {
		return txn.Status{}, nil, err
	}
	status, lanes, err := b.transactions.Describe(transactionalID)
	var topics []TopicPartitions
	for _, t := range b.topicsOf(lanes) {
		t.mu.Lock()
		partitions := slices.Concat(t.lanes, t.destinations[status.ID])
		t.mu.Unlock()
		slices.Sort(partitions)
		topics = append(topics, TopicPartitions{Topic: t.view.Load().Name, Partitions: slices.Compact(partitions)})
	}
	slices.SortFunc(topics, func(a, b TopicPartitions) int { return cmp.Compare(a.Topic, b.Topic) })
	return status, permitted(s, access.DescribeTopic, topics, func(t TopicPartitions) string { return t.Topic }), err
}

// ActiveProducer is a producer that has sent to a partition lately, or has a transaction open there.
type ActiveProducer struct {
	producer.Active
	// TransactionStart is the first offset of its open transaction, or -1.
	TransactionStart int64
}

// PartitionProducers is one partition's active producers, by id.
type PartitionProducers struct {
	Producers []ActiveProducer
	Err       error
}

// DescribeProducers returns the active producers of each of the partitions.
func (b *Broker) DescribeProducers(s *Session, asked TopicPartitions) []PartitionProducers {
	if err := s.Authorize(access.ReadTopic, asked.Topic); err != nil {
		return slices.Repeat([]PartitionProducers{{Err: err}}, len(asked.Partitions))
	}
	var byLane map[int32][]producer.Active
	if t, err := b.topics.named(asked.Topic); err == nil {
		t.mu.Lock()
		byLane = t.sequences.ByLane()
		t.mu.Unlock()
	}
	found := make([]PartitionProducers, len(asked.Partitions))
	for i, number := range asked.Partitions {
		var p *partition
		if _, p, found[i].Err = b.leaderOf(asked.Topic, number, -1); found[i].Err == nil {
			found[i].Producers = p.activeProducers(byLane[number])
		}
	}
	return found
}

func (p *partition) activeProducers(senders []producer.Active) []ActiveProducer {
	byID := map[int64]ActiveProducer{}
	for _, sender := range senders {
		byID[sender.ID] = ActiveProducer{Active: sender, TransactionStart: -1}
	}
	if index := p.transactions.Load(); index != nil {
		for _, open := range index.Open() {
			active, sent := byID[open.ID]
			if !sent { // its records came by other lanes
				active.Active = producer.Active{ID: open.ID, LastSequence: -1, LastMillis: -1}
			}
			active.Epoch, active.TransactionStart = open.Epoch, open.First
			byID[open.ID] = active
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b ActiveProducer) int { return cmp.Compare(a.ID, b.ID) })
}

// AbortTransaction aborts, on an operator's word, the transaction that a producer has open on a partition. It aborts
// all of it and fences the producer, so that the rest cannot commit alone.
func (b *Broker) AbortTransaction(s *Session, holder txn.Producer, topic string, partition int32) error {
	if err := s.Authorize(access.AlterCluster, ""); err != nil && !s.May(access.ClusterAction, "") {
		return err
	}
	_, p, err := b.leaderOf(topic, partition, -1)
	if err != nil {
		return err
	}
	if index := p.transactions.Load(); index == nil || !index.IsOpen(holder.ID) {
		return nil
	}
	ending, err := b.transactions.Abort(holder)
	if ending == nil {
		return err
	}
	b.logger.Warn("an operator aborted a transaction", "transactional_id", ending.TransactionalID)
	return b.finishTransaction(ending)
}
