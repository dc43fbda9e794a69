package broker

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/batch"
	"weir/core/fault"
)

// authorizeTransactional lets a batch into a transaction only under the transactional id that its producer holds.
func (b *Broker) authorizeTransactional(s *Session, r *ProduceRequest) error {
	if s.standing.store == nil {
		return nil
	}
	for _, sent := range r.Topics {
		for i := range sent.Batches {
			header := batch.Batch(sent.Batches[i].Records)
			if len(header) < batch.HeaderSize || !header.Transactional() {
				continue
			}
			if r.TransactionalID == "" || !s.May(access.WriteTransaction, r.TransactionalID) {
				return access.WriteTransaction.Denial(s.Principal, r.TransactionalID)
			}
			// A producer id never passes to another transactional id, so one look is enough.
			if s.standing.transactionalID == r.TransactionalID && s.standing.producerID == header.ProducerID() {
				continue
			}
			if status, _, err := b.transactions.Describe(r.TransactionalID); err != nil || status.ID != header.ProducerID() {
				return fault.New(kerr.InvalidProducerIDMapping, "producer %d does not hold the transactional id %.200q", header.ProducerID(), r.TransactionalID)
			}
			s.standing.transactionalID, s.standing.producerID = r.TransactionalID, header.ProducerID()
		}
	}
	return nil
}
