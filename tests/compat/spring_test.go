//go:build compat

package compat

import (
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
)

// TestSpringListener has a listener copy a topic whose keys move in two growths: one before it starts, and one while it runs.
func TestSpringListener(t *testing.T) {
	t.Parallel()
	broker, checker, keys := harness.Start(t), new(order.Checker), order.Keys("order", 200)
	growAndSend := func(partitions int32) {
		harness.Must(t, franzgo.Driver.Admin.Grow(harness.Context(t), driver.Topic{Addr: broker.Addr, Name: "orders"}, partitions))
		send(t, broker.Addr, "orders", checker.Rounds(keys, 5))
	}
	copied := func() bool {
		return caughtUp(t, broker.Endpoint, "shipping", "orders") && endSum(t, broker.Endpoint, "shipments") >= int64(checker.Made())
	}
	broker.CreateTopic("orders", 2, "partitioner=spread")
	send(t, broker.Addr, "orders", checker.Rounds(keys, 5))
	growAndSend(4)

	relay := launch(t, javaProgram(t, "Relay", broker.Addr))
	relay.await("the backlog to be copied", copied)
	growAndSend(7)
	relay.await("the new records to be copied", copied)

	checkCopy(t, broker.Endpoint, "shipments", checker)
	if _, ends := broker.Bounds("shipments"); len(ends) != 3 {
		t.Errorf("the topic that Spring declared with 3 partitions has %d", len(ends))
	}
}
