package broker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/clock"
	"weir/core/txn"
)

func TestACostlyPatternForTransactionalIDsIsRefused(t *testing.T) {
	b := &Broker{transactions: txn.New(txn.Options{}), clock: clock.NewSim(time.Time{})}
	for pattern, want := range map[string]error{
		"orders-.*":                    nil,
		strings.Repeat("a{1000}", 100): kerr.InvalidRegularExpression,
		strings.Repeat("a", 1<<15):     kerr.InvalidRequest,
	} {
		if _, err := b.ListTransactions(&Session{}, TransactionFilter{Pattern: pattern}); !errors.Is(err, want) {
			t.Errorf("%.20s: got %v, want %v", pattern, err, want)
		}
	}
}
