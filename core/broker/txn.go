package broker

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/txn"
)

// timeoutTick is how often open transactions are checked against their timeouts.
const timeoutTick = 250 * time.Millisecond

func (b *Broker) newTransactions() *txn.Coordinator {
	return txn.New(txn.Options{
		Clock: b.clock, Journal: partWriter{b, ownerTransactions}, MaxTimeoutMillis: b.limits.TransactionMaxTimeout.Milliseconds(),
		MaxIDs: b.limits.MaxTransactionalIDs, MaxBytes: b.limits.MaxTransactionBytes, Logger: b.logger,
		NewID: func() int64 {
			id, _ := b.producerIDs.Allocate()
			return id
		},
	})
}

// InitProducer asks for a producer id. ID and Epoch are those that the producer has, or both -1.
type InitProducer struct {
	TransactionalID *string
	TimeoutMillis   int32
	ID              int64
	Epoch           int16
}

// InitProducer returns an id and epoch that no other producer has had. With a transactional id, it first aborts the
// transaction that the id's last holder left open.
func (b *Broker) InitProducer(s *Session, request InitProducer) (id int64, epoch int16, err error) {
	if err := s.authorizeProducer(request.TransactionalID); err != nil {
		return -1, -1, err
	}
	if (request.ID == -1) != (request.Epoch == -1) {
		return -1, -1, fault.New(kerr.InvalidRequest, "a producer must name both its id and its epoch, or neither")
	}
	if request.TransactionalID == nil {
		id, allocated := b.producerIDs.Allocate()
		return id, 0, allocated.Wait()
	}
	caller := txn.Caller{TransactionalID: *request.TransactionalID, Producer: txn.Producer{ID: request.ID, Epoch: request.Epoch}}
	for {
		grant, err := b.transactions.Init(caller, request.TimeoutMillis)
		if grant.Ending == nil {
			return grant.ID, grant.Epoch, awaitGroupCommit(grant.Commit, err)
		}
		if err := b.finishTransaction(grant.Ending); err != nil {
			return -1, -1, err
		}
	}
}

// TopicPartitions names partitions of one topic.
type TopicPartitions struct {
	Topic      string
	Partitions []int32
}

// AddPartitionsToTransaction lets a transaction write to partitions: all of them, or none. It returns an error or nil
// for each, by topic.
func (b *Broker) AddPartitionsToTransaction(s *Session, caller txn.Caller, topics []TopicPartitions) [][]error {
	var lanes []txn.Lane
	outcome := s.Authorize(access.WriteTransaction, caller.TransactionalID)
	errs := make([][]error, len(topics))
	for i, topic := range topics {
		errs[i] = make([]error, len(topic.Partitions))
		denial := cmp.Or(s.Authorize(access.WriteTransaction, caller.TransactionalID), s.Authorize(access.WriteTopic, topic.Topic))
		for j, partition := range topic.Partitions {
			lane, err := b.laneOf(topic.Topic, partition)
			if lanes, errs[i][j] = append(lanes, lane), cmp.Or(denial, err); errs[i][j] != nil {
				outcome = kerr.OperationNotAttempted
			}
		}
	}
	if outcome == nil {
		outcome = awaitGroupCommit(b.transactions.AddLanes(caller, lanes))
		b.watchTimeouts()
	}
	for _, ofTopic := range errs {
		for j, err := range ofTopic {
			if err == nil {
				ofTopic[j] = outcome
			}
		}
	}
	return errs
}

func (b *Broker) laneOf(topic string, partition int32) (txn.Lane, error) {
	view, _, err := b.leaderOf(topic, partition, -1)
	if err != nil {
		return txn.Lane{}, err
	}
	return txn.Lane{Topic: view.ID, Partition: partition}, nil
}

// EndTransaction commits or aborts. When it returns nil, the outcome is durable and consumers can see it.
func (b *Broker) EndTransaction(s *Session, caller txn.Caller, commit bool) error {
	if err := s.Authorize(access.WriteTransaction, caller.TransactionalID); err != nil {
		return err
	}
	ending, ended, err := b.transactions.End(caller, commit)
	if ending == nil {
		return awaitGroupCommit(ended, err)
	}
	return b.finishTransaction(ending)
}

// watchTimeouts keeps a timer going for as long as a transaction is open.
func (b *Broker) watchTimeouts() {
	if !b.transactions.Busy() || !b.watchingTimeouts.CompareAndSwap(false, true) {
		return
	}
	b.tasks.after(timeoutTick, func() {
		for _, ending := range b.transactions.Overdue() {
			b.logger.Warn("a transaction timed out, and is aborted", "transactional_id", ending.TransactionalID, "timeout_ms", ending.TimeoutMillis)
			b.finishInBackground(0, ending)
		}
		b.watchingTimeouts.Store(false)
		b.watchTimeouts()
	})
}

// judgeTransactions returns those that a start must finish. A topic that acknowledges before it syncs can lose records
// without a trace, so after a crash no open transaction that may have written to one can commit.
func (b *Broker) judgeTransactions(crashed bool) ([]*txn.Ending, error) {
	endings, written := b.transactions.Resume(func(id catalog.TopicID) bool {
		t := b.topics.withID(id)
		return crashed && t != nil && t.view.Load().Lax
	})
	return endings, written.Wait()
}

func (b *Broker) resumeTransactions(endings []*txn.Ending) error {
	for _, ending := range endings {
		if !ending.Recovered {
			b.logger.Warn("a transaction may have lost records that were not synced, and is aborted", "transactional_id", ending.TransactionalID)
		}
		_ = b.finishTransaction(ending) // it goes on by itself, unless the disk has failed
	}
	b.watchTimeouts()
	return b.pipeline.Err()
}

func (b *Broker) expireTransactionalIDs() {
	b.transactions.Expire(b.clock.Now().Add(-b.limits.TransactionalIDLifetime).UnixMilli())
}
