package main

import (
	"strings"
	"testing"
)

func TestABoundedRowIsJudgedByItsOwnScore(t *testing.T) {
	for _, c := range []struct {
		unit         unit
		bound, score float64
		want         string
	}{
		{shareOfDisk, 0.8, 0.7999, "| 79.9% |  | at least 80.0% | no |"},
		{shareOfTail, 1, 1, "| 100.0% |  | at least 100.0% | yes |"},
		{delayGrowth, 2, 2.001, "| 2.01x |  | at most 2.00x | no |"},
		{diskReads, 0, 0, "| 0 B |  | at most 0 B | yes |"},
		{diskReads, 0, 4096, "| 4096 B |  | at most 0 B | no |"},
	} {
		r := newBoundedRow("row", c.unit, c.bound)
		r.Scores[weirName] = []float64{c.score}
		if r.conclude(nil); !strings.HasSuffix(r.line(), c.want) {
			t.Errorf("got %s, want it to end in %s", r.line(), c.want)
		}
	}
}
