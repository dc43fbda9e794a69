package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// describeTransactions gives each transactional id's state, and the partitions of its open transaction.
func (c *conn) describeTransactions(_ context.Context, req *kmsg.DescribeTransactionsRequest) *kmsg.DescribeTransactionsResponse {
	resp := kmsg.NewPtrDescribeTransactionsResponse()
	for _, id := range distinct(req.TransactionalIDs) {
		status, topics, err := c.broker.DescribeTransaction(c.session, id)
		answer := kmsg.DescribeTransactionsResponseTransactionState{
			ErrorCode: fault.Code(err), TransactionalID: id, TimeoutMillis: status.TimeoutMillis, StartTimestamp: status.StartedMillis,
			ProducerID: status.ID, ProducerEpoch: status.Epoch,
		}
		if err == nil {
			answer.State = status.State.String()
		}
		for _, topic := range topics {
			answer.Topics = append(answer.Topics, kmsg.DescribeTransactionsResponseTransactionStateTopic{Topic: topic.Topic, Partitions: topic.Partitions})
		}
		resp.TransactionStates = append(resp.TransactionStates, answer)
	}
	return resp
}
