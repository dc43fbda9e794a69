package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// endTxn answers once the markers are written, so the producer's next transaction never has to wait for them.
func (c *conn) endTxn(_ context.Context, req *kmsg.EndTxnRequest) *kmsg.EndTxnResponse {
	err := c.broker.EndTransaction(c.session, txnCaller(req.TransactionalID, req.ProducerID, req.ProducerEpoch), req.Commit)
	return &kmsg.EndTxnResponse{ErrorCode: txnCode(err, req.Version >= firstFencedVersion)}
}
