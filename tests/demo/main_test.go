package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestDemoShowsDisorderOnlyOnThePlainTopic(t *testing.T) {
	var output strings.Builder
	if err := run(t.Context(), &output); err != nil {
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
