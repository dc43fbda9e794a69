//go:build compat

// Package compat runs Weir with clients that need more than Go.
package compat

import (
	"flag"
	"slices"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/kafkago"
	"weir/tests/harness/scenario"
)

func TestMain(m *testing.M) { harness.Main(m) }

var full = flag.Bool("full", false, "run the whole matrices, and check the drivers against Apache Kafka")

// programs lists the clients. Each function fetches what its client needs, and
// fails the test with the name of any program that is missing.
var programs = map[string]func(*testing.T) driver.Driver{
	"kcat":          kcat,
	"console-tools": consoleTools,
}

// libraries lists the clients that get only scenario.Brief without -full.
var libraries = map[string]func(*testing.T) driver.Driver{
	"java":            java,
	"confluent-kafka": python("confluent-kafka", driver.MinusOne), // it gives None for any negative offset
	"kafka-python":    python("kafka-python", driver.MinusOne),
	"aiokafka":        python("aiokafka", driver.FarNegative),
	"kafkajs":         kafkajs,
	"kafka-go":        func(*testing.T) driver.Driver { return kafkago.Driver },
}

func TestClients(t *testing.T) {
	t.Parallel()
	scenarios, forLibraries := scenario.Basic(), scenario.Brief()
	if *full {
		scenarios = append(scenarios, scenario.Matrix()...)
		forLibraries = append(slices.Clone(scenarios), scenario.Scenario{Name: "members share", Run: scenario.MembersShare})
	}
	t.Run("weir", func(t *testing.T) {
		addr := harness.Start(t).Addr
		runPrograms(t, addr, programs, scenarios)
		runPrograms(t, addr, libraries, forLibraries)
	})
	if *full {
		t.Run("kafka", checkDrivers)
		t.Run("franz-go-suite", runFranzGoTests)
	}
}

func runPrograms(t *testing.T, addr string, clients map[string]func(*testing.T) driver.Driver, scenarios []scenario.Scenario) {
	t.Helper()
	for name, prepare := range clients {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario.RunAll(t, addr, prepare(t), scenarios)
		})
	}
}
