package kafka

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/txn"
)

// firstFencedVersion is the version from which the requests that add to a transaction or end it know PRODUCER_FENCED.
const firstFencedVersion = 2

func txnCaller(transactionalID string, producerID int64, epoch int16) txn.Caller {
	return txn.Caller{TransactionalID: transactionalID, Producer: txn.Producer{ID: producerID, Epoch: epoch}}
}

// txnCode is fault.Code, for a client that may be too old to know PRODUCER_FENCED.
func txnCode(err error, knowsFenced bool) int16 {
	if !knowsFenced && errors.Is(err, kerr.ProducerFenced) {
		return kerr.InvalidProducerEpoch.Code
	}
	return fault.Code(err)
}
