package metrics

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestJavasIdleRatioIsRescaled(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 1)
	r.send("orders", 0, 1, 0)
	r.join("billing", "kgo", "orders", 1)
	push := r.pusher(r.Client(kgo.SoftwareNameAndVersion("apache-kafka-java", "4.4.0")).SeedBrokers()[0])
	for pushed, shown := range map[float64]float64{0: 0, 0.2: 0.25, 0.5: 1, 1: 1} {
		push(nil, kmsg.PushTelemetryRequest{Metrics: pollMetrics(t, "billing", 1, 1, pushed)})
		r.wantValues(map[string]float64{`weir_consumer_poll_idle_ratio{group="billing"}`: shown})
	}
}
