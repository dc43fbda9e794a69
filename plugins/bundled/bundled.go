// Package bundled holds the policies that ship with the broker. They use only the SDK, as any plugin does. The broker
// links them natively and calls them from many goroutines, so they keep no state.
package bundled

import "weir/sdk"

// All returns the bundled policies by name.
func All() map[string]sdk.Setup {
	return map[string]sdk.Setup{
		"sticky":   sdk.Fixed(sdk.Partitioner{Place: placeSticky, Homes: true}),
		"spread":   sdk.Fixed(sdk.Partitioner{Place: placeSpread, Homes: true}),
		"murmur2":  sdk.Fixed(sdk.Partitioner{Place: placeMurmur2}),
		"durable":  sdk.Fixed(sdk.Flush{Decide: decideDurable}),
		"os":       sdk.Fixed(sdk.Flush{Decide: decideOS}),
		"kafka":    sdk.Fixed(sdk.Retention{Retain: retainKafka}),
		"interval": setUpInterval,
		"consumed": setUpConsumed,
	}
}

// checkLimit refuses a limit of 0, which some would mean as "none" and others as "at once".
func checkLimit(p *sdk.Params, name string, limit int64) {
	if limit < 1 && limit != -1 {
		p.Refuse(name + " must be above 0, or -1 for no limit")
	}
}

func reaches(amount, limit int64) bool { return limit >= 0 && amount >= limit }
