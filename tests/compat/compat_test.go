//go:build compat

// Package compat runs Weir with clients that need more than Go.
package compat

import (
	"flag"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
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

func TestClients(t *testing.T) {
	t.Parallel()
	scenarios := scenario.Basic()
	if *full {
		scenarios = append(scenarios, scenario.Matrix()...)
	}
	t.Run("weir", func(t *testing.T) { runPrograms(t, harness.Start(t).Addr, scenarios) })
	if *full {
		t.Run("kafka", checkDrivers)
		t.Run("franz-go-suite", runFranzGoTests)
	}
}

func runPrograms(t *testing.T, addr string, scenarios []scenario.Scenario) {
	t.Helper()
	for name, prepare := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario.RunAll(t, addr, prepare(t), scenarios)
		})
	}
}
