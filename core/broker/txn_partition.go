package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/log"
	"weir/core/route"
	"weir/core/txn"
)

// checkTransaction refuses a producer's batch that does not fit the state of its transaction. It needs the topic's lock.
func (b *Broker) checkTransaction(t *topic, lane int32, sent batch.Batch) error {
	if sent.Transactional() {
		return b.transactions.Admit(txn.Producer{ID: sent.ProducerID(), Epoch: sent.ProducerEpoch()}, txn.Lane{Topic: t.id, Partition: lane})
	}
	if len(t.destinations[sent.ProducerID()]) > 0 {
		return fault.New(kerr.InvalidTxnState, "producer %d has an open transaction, but the batch is not transactional", sent.ProducerID())
	}
	return nil
}

// refuseMixedProducers drops the transactional batches of a request that speaks for several producers. Held records
// are filed under the request's producer, and a transaction must find all of its own when it ends.
func refuseMixedProducers(lanes []route.Lane) {
	if !slices.ContainsFunc(lanes, func(lane route.Lane) bool { return lane.Batch.ProducerID() != lanes[0].Batch.ProducerID() }) {
		return
	}
	for i := range lanes {
		if lane := &lanes[i]; lane.Batch.Transactional() {
			lane.Err, lane.Dropped = fault.New(kerr.InvalidProducerIDMapping, "a request with transactional batches may have only one producer id"), true
		}
	}
}

// noteTransactional accounts for a transactional batch or a marker, before readers can see it. It needs mu.
func (t *topic) noteTransactional(p *partition, stored batch.Batch) {
	index, id := p.transactions.Load(), stored.ProducerID()
	if index == nil {
		index = new(txn.Index)
		p.transactions.Store(index)
	}
	if stored.Control() {
		// A transaction's markers on a topic are all in one entry.
		delete(t.destinations, id)
		index.End(id, stored.BaseOffset(), stored.Commits())
		index.LastStable(p.log.Offsets().Committed) // lets go of earlier ones, even if nobody reads
	} else if index.Append(txn.Producer{ID: id, Epoch: stored.ProducerEpoch()}, stored.BaseOffset()) {
		t.addDestination(id, p)
	}
}

func (t *topic) addDestination(producerID int64, p *partition) {
	if t.destinations == nil {
		t.destinations = map[int64][]int32{}
	}
	t.destinations[producerID] = append(t.destinations[producerID], p.log.Partition())
}

// lastStable returns the offset below which every transaction has ended, given the log's offsets.
func (p *partition) lastStable(offsets log.Offsets) int64 {
	index := p.transactions.Load()
	if index == nil {
		return offsets.Committed
	}
	return max(index.LastStable(offsets.Committed), min(offsets.Start, offsets.Committed))
}

// aborted reports whether a stored batch holds records of a transaction whose abort is durable.
func (p *partition) aborted(header batch.Batch) bool {
	index := p.transactions.Load()
	if index == nil || !header.Transactional() || header.Control() {
		return false
	}
	marker, aborted := index.AbortOf(header.ProducerID(), header.BaseOffset())
	return aborted && marker < p.log.Offsets().Committed
}

// abortedIn returns the aborted transactions that a consumer must know of to read the offsets [from, until).
func (p *partition) abortedIn(from, until int64) []txn.Span {
	if index := p.transactions.Load(); index != nil {
		return index.Aborted(nil, from, until)
	}
	return nil
}

// read is log.Read, and for a consumer of what is committed also returns the aborted transactions among the records.
// It starts again if one was forgotten meanwhile, since its records would pass for committed.
func (p *partition) read(query log.Query, committedOnly bool, space *[]byte) (log.Extent, []txn.Span, error) {
	index := p.transactions.Load()
	if index == nil || !committedOnly {
		records, err := p.log.Read(query, space)
		return records, nil, err
	}
	for {
		forgotten := index.Forgotten()
		records, err := p.log.Read(query, space)
		if err != nil || records.Length == 0 {
			return records, nil, err
		}
		if aborted := index.Aborted(nil, query.From, records.Next); index.Forgotten() == forgotten {
			return records, aborted, nil
		}
	}
}

// forgetAborted follows the removal of an abort marker from the log.
func (p *partition) forgetAborted(marker int64) {
	if index := p.transactions.Load(); index != nil {
		index.Forget(marker)
	}
}

// trimTransactions follows a rise of the log's start.
func (p *partition) trimTransactions() {
	if index := p.transactions.Load(); index != nil {
		index.Trim(p.log.Offsets().Start)
	}
}

// snapshotTransactions appends a byte that says whether the partition has an index of transactions, and then the index.
func (p *partition) snapshotTransactions(dst []byte) []byte {
	index := p.transactions.Load()
	if dst = kbin.AppendBool(dst, index != nil); index != nil {
		dst = index.Snapshot(dst)
	}
	return dst
}

func (t *topic) restoreTransactions(p *partition, r *kbin.Reader) {
	if !r.Bool() {
		return
	}
	index := new(txn.Index)
	index.Restore(r)
	p.transactions.Store(index)
	for _, open := range index.Open() {
		t.addDestination(open.ID, p)
	}
}
