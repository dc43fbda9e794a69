//go:build compat

package differential

import "github.com/twmb/franz-go/pkg/kmsg"

// telemetryStory pushes only what both must refuse, since each broker has its own subscription.
func telemetryStory(p *pair) {
	const unknownSubscription = 7
	for range 5 {
		var instance [16]byte
		for i := range instance {
			instance[i] = byte(p.IntN(256))
		}
		p.ask(&kmsg.GetTelemetrySubscriptionsRequest{ClientInstanceID: instance})
		p.ask(&kmsg.PushTelemetryRequest{ClientInstanceID: oneOf(p, instance, [16]byte{}), SubscriptionID: unknownSubscription})
	}
}
