package order_test

import (
	"testing"

	"weir/tests/harness/order"
)

func TestCheckerCountsEachKindOfFault(t *testing.T) {
	// Records 0, 2 and 4 have one key, and 1, 3 and 5 another. The rest were never made.
	foreign := []order.Record{{"c", "0.."}, {"a", "3.."}, {"a", "-1.."}, {"a", "0."}, {"a", "x"}}
	for name, test := range map[string]struct {
		delivered []int
		want      order.Report
	}{
		"as sent":        {[]int{0, 1, 2, 3, 4, 5}, order.Report{}},
		"key by key":     {[]int{1, 3, 5, 0, 2, 4}, order.Report{}},
		"last one first": {[]int{4, 0, 1, 2, 3, 5}, order.Report{OutOfOrder: 2}},
		"gap":            {[]int{0, 1, 3, 4, 5}, order.Report{Lost: 1}},
		"short tail":     {[]int{0, 1, 2, 3}, order.Report{Lost: 2}},
		"replay":         {[]int{0, 1, 2, 0, 3, 4, 5}, order.Report{Repeated: 1}},
		"never made":     {[]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, order.Report{Foreign: 5}},
	} {
		checker := order.Checker{Padding: 2}
		records := append(checker.Rounds([]string{"a", "b"}, 3), foreign...)
		for _, i := range test.delivered {
			checker.See(records[i])
		}
		if got := checker.Report(); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
