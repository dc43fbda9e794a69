package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// addOffsetsToTxn lets a transaction commit a group's offsets.
func (c *conn) addOffsetsToTxn(_ context.Context, req *kmsg.AddOffsetsToTxnRequest) *kmsg.AddOffsetsToTxnResponse {
	err := c.broker.AddGroupToTransaction(c.session, txnCaller(req.TransactionalID, req.ProducerID, req.ProducerEpoch), req.Group)
	return &kmsg.AddOffsetsToTxnResponse{ErrorCode: txnCode(err, req.Version >= firstFencedVersion)}
}
