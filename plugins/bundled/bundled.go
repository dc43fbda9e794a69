// Package bundled holds the policies that ship with the broker. They use only the SDK, as any plugin does. The broker
// links them natively and calls them from many goroutines, so they keep no state.
package bundled

import "weir/sdk"

// All returns the bundled policies by name.
func All() map[string]sdk.Setup {
	return map[string]sdk.Setup{
		"sticky":  sdk.Fixed(sdk.Partitioner{Place: placeSticky, Homes: true}),
		"spread":  sdk.Fixed(sdk.Partitioner{Place: placeSpread, Homes: true}),
		"murmur2": sdk.Fixed(sdk.Partitioner{Place: placeMurmur2}),
		"durable": sdk.Fixed(sdk.Flush{Decide: decideDurable}),
		"os":      sdk.Fixed(sdk.Flush{Decide: decideOS}),
		"kafka":   sdk.Fixed(sdk.Retention{Retain: retainKafka}),
	}
}
