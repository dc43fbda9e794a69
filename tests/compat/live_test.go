//go:build compat

package compat

import (
	"slices"
	"testing"

	"weir/tests/live"
)

// TestKeyOrder runs its cases one at a time, so that each client can reach the full rate.
func TestKeyOrder(t *testing.T) {
	clients, cases := []live.Client{live.Java(t), live.Librdkafka(t)}, []live.Case{live.Growth}
	if *full {
		clients, cases = append(clients, live.FranzGo, live.Sarama), slices.Concat(live.Short, []live.Case{live.Late})
	}
	for _, c := range cases {
		for _, client := range clients {
			t.Run(client.Name+"/"+c.Name, func(t *testing.T) { c.Check(t, client, live.FullRate) })
		}
	}
}

// TestApacheKafkaLosesKeyOrder is the control: the same clients and the same checker, without routing.
func TestApacheKafkaLosesKeyOrder(t *testing.T) {
	t.Parallel()
	outcome := live.Unrouted.Run(t, startKafka(t).Addr, live.FranzGo, live.FullRate)
	if outcome.Live.OutOfOrder+outcome.Replay.OutOfOrder == 0 || outcome.Live.Lost+outcome.Replay.Lost > 0 {
		t.Errorf("want disorder and no loss; live: %v; replay: %v", outcome.Live, outcome.Replay)
	}
}
