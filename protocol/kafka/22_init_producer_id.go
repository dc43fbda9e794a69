package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
)

// initProducerID gives an idempotent or transactional producer its id and epoch.
func (c *conn) initProducerID(_ context.Context, req *kmsg.InitProducerIDRequest) *kmsg.InitProducerIDResponse {
	id, epoch, err := c.broker.InitProducer(c.session, broker.InitProducer{
		TransactionalID: req.TransactionalID,
		TimeoutMillis:   req.TransactionTimeoutMillis,
		ID:              req.ProducerID,
		Epoch:           req.ProducerEpoch,
	})
	if err != nil {
		id, epoch = -1, -1
	}
	resp := kmsg.NewPtrInitProducerIDResponse()
	resp.ErrorCode, resp.ProducerID, resp.ProducerEpoch = txnCode(err, req.Version >= 4), id, epoch
	return resp
}
