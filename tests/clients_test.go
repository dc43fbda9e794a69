package tests

import (
	"slices"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/driver/saramago"
	"weir/tests/harness/scenario"
)

func TestGoClients(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	for _, client := range []driver.Driver{franzgo.Driver, saramago.Driver} {
		t.Run(client.Name, func(t *testing.T) {
			t.Parallel()
			scenario.RunAll(t, broker.Addr, client, slices.Concat(scenario.Basic(), scenario.Matrix()))
		})
	}
}
