//go:build compat

package compat

import (
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/driver/saramago"
	"weir/tests/harness/proc"
	"weir/tests/harness/scenario"
)

func fetchKafka(t *testing.T) proc.Kafka {
	t.Helper()
	kafka, err := proc.FetchKafka(t.Context())
	harness.Must(t, err)
	return kafka
}

func startKafka(t *testing.T) *proc.Server {
	t.Helper()
	server, err := fetchKafka(t).Start(t.Context(), t.TempDir(), "offsets.topic.num.partitions=1", "group.initial.rebalance.delay.ms=250",
		proc.KafkaNeverFenced)
	harness.Must(t, err)
	t.Cleanup(server.Close)
	return server
}

// checkDrivers shows that the drivers and scenarios ask only what Apache Kafka does.
func checkDrivers(t *testing.T) {
	t.Helper()
	server := startKafka(t)
	runPrograms(t, server.Addr, programs, scenario.Portable())
	runPrograms(t, server.Addr, libraries, scenario.Portable())
	t.Run("consumer groups tool", func(t *testing.T) {
		t.Parallel()
		checkConsumerGroupsTool(t, server.Addr)
	})
	for _, client := range []driver.Driver{franzgo.Driver, saramago.Driver} {
		t.Run(client.Name, func(t *testing.T) {
			t.Parallel()
			scenario.RunAll(t, server.Addr, client, scenario.Portable())
		})
	}
}
