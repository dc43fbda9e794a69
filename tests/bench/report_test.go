package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestTableComparesMedians(t *testing.T) {
	concluded := func(name string, u unit, kafka, weir []float64, failure error) row {
		r := newRow(name, u, 2)
		r.Scores[kafkaName], r.Scores[weirName] = kafka, weir
		r.conclude(failure)
		return r
	}
	table := report{Rows: []row{
		concluded("more", perSecond, []float64{9000, 1000, 2000}, []float64{3000, 5000}, nil),
		concluded("less", waitingTime, []float64{1.999}, []float64{1}, nil),
		concluded("broken", perSecond, []float64{1000}, []float64{9000}, errors.New("records were lost")),
	}}.markdown()
	for _, want := range []string{
		"| more | records a second | 2.0 k | 4.0 k | 2.00x | 2x | yes |",
		"| less | time | 2.00 s | 1.00 s | 1.99x | 2x | no |",
		"| broken | records a second |  |  |  | 2x | failed |",
	} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
}

func TestWarmUpEndsWhenScoresStopRising(t *testing.T) {
	if levelled([]float64{5, 5, 5}) || levelled([]float64{1, 2, 3, 4, 5, 4, 5, 6}) {
		t.Error("too few scores, or rising ones, count as level")
	}
	if !levelled([]float64{1, 2, 6, 5, 6.1, 4, 6}) {
		t.Error("level scores count as rising")
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for _, args := range []string{"-only keyed,keyd", "-brokers wier", "-codec lz5", "-rounds 0", "-mib 5000", "-size -1", "keyed"} {
		words := strings.Fields(args)
		if _, err := parseOptions(words); err == nil || !strings.Contains(err.Error(), words[0]) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestGroupsStandForTheirRows(t *testing.T) {
	o, err := parseOptions([]string{"-only", "commits,goals,keyed"})
	if err != nil || len(o.only) != 11+4+1 || !slices.Contains(o.only, "recovery") || !slices.Contains(o.only, "commits") {
		t.Errorf("%v, %v", o.only, err)
	}
	names := slices.Concat(groupNames, rowNames(groupNames...))
	if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) != len(groupNames)+len(allListings()) {
		t.Errorf("a name is used twice, or a row is in no group: %v", names)
	}
}
