// Package groups checks consumer groups under both protocols, through real clients.
package groups

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// protocols has the options that choose each way of forming a group.
var protocols = map[string]kgo.Opt{"classic": kgo.Balancers(kgo.CooperativeStickyBalancer()), "consumer": kgo.ServerSideBalancer()}

// rig is a broker whose members form the group "g". It fails the test if two of them ever hold one partition.
type rig struct {
	*harness.Broker
	t     *testing.T
	admin *kadm.Client

	mu      sync.Mutex
	holders map[partition]*member
}

type partition struct {
	topic  string
	number int32
}

type member struct {
	*kgo.Client
	revoked atomic.Int32 // partitions that it has had to give up
}

// start runs a broker with quick heartbeats, long sessions and the given lines under [broker].
func start(t *testing.T, settings ...string) *rig {
	t.Helper()
	file := harness.ConfigFile(t, `[broker]
"group.consumer.min.heartbeat.interval.ms" = 100
"group.consumer.heartbeat.interval.ms" = 100
"group.consumer.max.session.timeout.ms" = 600000
"group.consumer.session.timeout.ms" = 300000
`+strings.Join(settings, "\n"))
	broker := harness.Start(t, "--config", file)
	return &rig{Broker: broker, t: t, admin: broker.Kadm(), holders: map[partition]*member{}}
}

// join starts a member that reads "t", unless the options say otherwise.
func (r *rig) join(opts ...kgo.Opt) *member {
	m := &member{}
	giveUp := func(_ context.Context, _ *kgo.Client, topics map[string][]int32) { r.track(m, topics, false) }
	m.Client = r.Client(append([]kgo.Opt{
		kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(100 * time.Millisecond), kgo.SessionTimeout(5 * time.Minute), kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.FetchMaxWait(200 * time.Millisecond), kgo.OnPartitionsRevoked(giveUp), kgo.OnPartitionsLost(giveUp),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, topics map[string][]int32) { r.track(m, topics, true) }),
	}, opts...)...)
	return m
}

func (r *rig) track(m *member, topics map[string][]int32, gained bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for topic, numbers := range topics {
		for _, number := range numbers {
			switch p := (partition{topic, number}); {
			case gained && r.holders[p] != nil && r.holders[p] != m:
				r.t.Errorf("two members hold %v", p)
			case gained:
				r.holders[p] = m
			case r.holders[p] == m:
				m.revoked.Add(1)
				delete(r.holders, p)
			}
		}
	}
}

func (r *rig) share(m *member) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, holder := range r.holders {
		if holder == m {
			count++
		}
	}
	return count
}

// awaitShares waits until each member holds so many partitions, and the group is stable under the named protocol.
func (r *rig) awaitShares(protocol string, each int, members ...*member) {
	r.t.Helper()
	harness.Eventually(r.t, "an even and stable assignment", func() bool {
		if slices.ContainsFunc(members, func(m *member) bool { return r.share(m) != each }) {
			return false
		}
		listed, err := r.admin.ListGroupsByType(r.t.Context(), []string{protocol}, "Stable")
		return err == nil && len(listed) == 1
	})
}

func (r *rig) grow(topic string, partitions int) {
	r.t.Helper()
	grown, err := r.admin.UpdatePartitions(harness.Context(r.t), partitions, topic)
	harness.Must(r.t, err)
	harness.Must(r.t, grown.Error())
}

// read polls until the member has had so many records.
func (r *rig) read(m *member, count int) (records []*kgo.Record) {
	r.t.Helper()
	for ctx := harness.Context(r.t); len(records) < count; harness.Must(r.t, ctx.Err()) {
		records = append(records, m.PollFetches(ctx).Records()...)
	}
	return records
}

func underEachProtocol(t *testing.T, test func(r *rig, protocol string)) {
	t.Helper()
	for protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(start(t), protocol)
		})
	}
}
