package load

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	joinPatience = time.Minute
	// pollWork is how much a consumer takes on at a time, which a rebalance has to wait for.
	pollWork = 200 * time.Millisecond
)

// startConsumers returns once the group has shared out every partition, so that joining is not measured.
func (r *run) startConsumers(ctx context.Context, workers *sync.WaitGroup, newClient NewClient) error {
	var joined, owned atomic.Int64
	for range r.Consumers {
		join := sync.OnceFunc(func() { joined.Add(1) })
		client, err := newClient(kgo.ConsumerGroup(r.Group), kgo.ConsumeTopics(r.Topic), kgo.Balancers(kgo.RangeBalancer()),
			kgo.HeartbeatInterval(500*time.Millisecond), kgo.FetchMaxWait(500*time.Millisecond),
			kgo.AutoCommitMarks(), kgo.AutoCommitInterval(time.Second), kgo.BlockRebalanceOnPoll(),
			kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
				owned.Add(int64(len(assigned[r.Topic])))
				join()
			}),
			kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
				owned.Add(-int64(len(revoked[r.Topic])))
				_ = client.CommitMarkedOffsets(ctx) // at worst the next owner reads some records again
			}))
		if err != nil {
			return err
		}
		workers.Go(func() {
			defer client.CloseAllowingRebalance()
			r.consume(ctx, client)
		})
	}
	deadline := time.Now().Add(joinPatience)
	for r.Consumers > 0 && (joined.Load() < int64(r.Consumers) || owned.Load() < int64(r.Partitions)) {
		if !sleepUntil(ctx, time.Now().Add(sampleEvery)) {
			return context.Cause(ctx)
		}
		if time.Now().After(deadline) {
			return errors.New("the consumers did not form their group within a minute: see the broker's log, or give --consumers 0")
		}
	}
	return nil
}

func (r *run) consume(ctx context.Context, client *kgo.Client) {
	most := 0 // no limit
	if r.Cost > 0 {
		most = max(1, int(pollWork/r.Cost))
	}
	for ctx.Err() == nil {
		fetches := client.PollRecords(ctx, most)
		if err := fetches.Err(); err != nil {
			r.fail(fmt.Errorf("consuming: %w", err))
		}
		// Each sleep is to a moment, so that one's overshoot shortens the next.
		busyUntil := time.Now()
		for record := range fetches.RecordsAll() {
			if busyUntil = busyUntil.Add(r.Cost); !sleepUntil(ctx, busyUntil) {
				return
			}
			if age, ours := r.age(record); ours {
				r.consumed.add(age)
			}
		}
		client.MarkCommitRecords(fetches.Records()...)
		client.AllowRebalance()
	}
}
