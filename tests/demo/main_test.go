package main

import (
	"regexp"
	"strings"
	"testing"

	"weir/tests/harness"
)

func TestDemoShowsDisorderOnlyOnThePlainTopic(t *testing.T) {
	var output strings.Builder
	// A frozen machine could stall the producer for longer than the default, which is outside the promise.
	patient := harness.ConfigFile(t, "[defaults]", "lane.settle.ms = 30000")
	if err := run(t.Context(), &output, "--config", patient); err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
	for _, row := range []string{
		`plain +partitioner=none +\d{5,} +7 +[1-9]\d*\n`,
		`routed +partitioner=sticky +\d{5,} +7 +0\n`,
	} {
		if !regexp.MustCompile(row).MatchString(output.String()) {
			t.Errorf("no row matches %s:\n%s", row, &output)
		}
	}
}
