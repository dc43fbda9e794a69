package kafka

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// What all APIs do with a null string, and with a list that repeats itself.

func emptyIfNull(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// distinct drops repeats, so that a short request cannot ask for one large answer many times over.
func distinct(names []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			seen[name] = true
			kept = append(kept, name)
		}
	}
	return kept
}

var errNamedTwice = fault.New(kerr.InvalidRequest, "the request names this more than once")

// eachOnce calls do for the first item of each key. If the key comes again, do gets errNamedTwice:
// Kafka carries out neither of two changes to one thing.
func eachOnce[Item any, Key comparable](items []Item, keyOf func(Item) Key, do func(item Item, repeated error)) {
	counts := map[Key]int{}
	for _, item := range items {
		counts[keyOf(item)]++
	}
	for _, item := range items {
		key := keyOf(item)
		switch count := counts[key]; {
		case count == 1:
			do(item, nil)
		case count > 1:
			do(item, errNamedTwice)
		}
		delete(counts, key)
	}
}
