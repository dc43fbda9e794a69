package broker

import (
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/producer"
)

// crowdedLifetime replaces producerLifetime once nine tenths of max.producer.lanes are taken.
// It is well past the two minutes for which a stock client retries.
const crowdedLifetime = 15 * time.Minute

// usage sums what all topics keep in memory.
type usage struct{ heldBytes, lanes atomic.Int64 }

// share is what a topic has added to the usage. The topic's lock guards it.
type share struct{ heldBytes, lanes int64 }

// account brings a topic's share of the usage up to date. It needs the topic's lock.
func (b *Broker) account(t *topic) {
	var now share
	if !t.gone.Load() {
		_, now.heldBytes = t.aligner.Held()
		now.lanes = int64(t.sequences.Lanes())
	}
	if now != t.share {
		b.usage.heldBytes.Add(now.heldBytes - t.share.heldBytes)
		b.usage.lanes.Add(now.lanes - t.share.lanes)
		t.share = now
	}
}

func (b *Broker) accountRecovered() {
	for _, t := range b.topics.all() {
		t.mu.Lock()
		b.account(t)
		t.mu.Unlock()
	}
}

// checkSequence is Sequences.Check, and also refuses a new lane past the limit. That error must not be one that clients
// retry: a later batch could be let in first. It needs the topic's lock.
func (b *Broker) checkSequence(t *topic, r producer.Receipt) (producer.Original, bool, error) {
	if limit := b.limits.MaxProducerLanes; b.usage.lanes.Load() >= int64(limit) && !t.sequences.Knows(r) {
		return producer.Original{}, false, fault.New(kerr.PolicyViolation,
			"the broker remembers %d pairs of an idempotent producer and a partition, which is its max.producer.lanes: "+
				"reuse producers instead of making new ones, or raise it", limit)
	}
	return t.sequences.Check(r)
}

func (b *Broker) laneLifetime() time.Duration {
	if b.usage.lanes.Load()*10 >= int64(b.limits.MaxProducerLanes)*9 {
		return crowdedLifetime
	}
	return producerLifetime
}
