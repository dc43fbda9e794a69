package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
	"weir/core/txn"
)

// listTransactions filters by state and producer id, from version 1 by age, and from version 2 by a pattern.
func (c *conn) listTransactions(_ context.Context, req *kmsg.ListTransactionsRequest) *kmsg.ListTransactionsResponse {
	found, err := c.broker.ListTransactions(c.session, broker.TransactionFilter{
		States: req.StateFilters, ProducerIDs: req.ProducerIDFilters,
		LongerThanMillis: req.DurationFilterMillis, Pattern: emptyIfNull(req.TransactionalIDPattern),
	})
	resp := &kmsg.ListTransactionsResponse{ErrorCode: fault.Code(err), UnknownStateFilters: slices.DeleteFunc(req.StateFilters, txn.IsStateName)}
	for _, status := range found {
		resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
			TransactionalID: status.TransactionalID, ProducerID: status.ID, TransactionState: status.State.String(),
		})
	}
	return resp
}
