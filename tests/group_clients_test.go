package tests

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

const groupPartitions = 6

// groupRig is a broker with the topic "t", which its consumers read as the group "g".
type groupRig struct {
	*harness.Broker
	t     *testing.T
	admin *kadm.Client
}

func startGroupRig(t *testing.T) groupRig {
	t.Helper()
	broker := harness.Start(t)
	broker.CreateTopic("t", groupPartitions)
	return groupRig{broker, t, broker.Kadm()}
}

func (r groupRig) franzMember(opts ...kgo.Opt) *kgo.Client {
	return r.Client(append([]kgo.Opt{
		kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.HeartbeatInterval(100 * time.Millisecond), kgo.DisableAutoCommit(),
	}, opts...)...)
}

// produceRound adds one record to each partition.
func (r groupRig) produceRound() {
	r.t.Helper()
	producer := r.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	var records []*kgo.Record
	for partition := range int32(groupPartitions) {
		records = append(records, &kgo.Record{Topic: "t", Partition: partition})
	}
	harness.Must(r.t, producer.ProduceSync(harness.Context(r.t), records...).FirstErr())
}

// awaitShares waits until the group is stable, with every partition owned once and an equal share for each member.
func (r groupRig) awaitShares(members int) (described kadm.DescribedGroup) {
	r.t.Helper()
	harness.Eventually(r.t, "an even and stable assignment", func() bool {
		groups, err := r.admin.DescribeGroups(r.t.Context(), "g")
		described = groups["g"]
		if err != nil || described.State != "Stable" || len(described.Members) != members {
			return false
		}
		return len(described.AssignedPartitions()["t"]) == groupPartitions &&
			!slices.ContainsFunc(described.Members, func(m kadm.DescribedGroupMember) bool {
				owned, ok := m.Assigned.AsConsumer()
				return !ok || len(owned.Topics) != 1 || len(owned.Topics[0].Partitions) != groupPartitions/members
			})
	})
	return described
}

// committed returns the sum of the group's offsets.
func (r groupRig) committed() (sum int64) {
	r.t.Helper()
	offsets, err := r.admin.FetchOffsets(harness.Context(r.t), "g")
	harness.Must(r.t, err)
	offsets.Each(func(o kadm.OffsetResponse) { sum += o.At })
	return sum
}

// consumeRound reads and commits one record of each partition, all of which must be at the given offset.
func (r groupRig) consumeRound(member *kgo.Client, offset int64) {
	r.t.Helper()
	ctx := harness.Context(r.t)
	var records []*kgo.Record
	for len(records) < groupPartitions {
		records = append(records, member.PollFetches(ctx).Records()...)
		harness.Must(r.t, ctx.Err())
	}
	for _, record := range records {
		if record.Offset != offset {
			r.t.Fatalf("got offset %d of partition %d, want %d", record.Offset, record.Partition, offset)
		}
	}
	harness.Must(r.t, member.CommitRecords(ctx, records...))
}

func TestGroupSharesPartitionsAsMembersComeAndGo(t *testing.T) {
	t.Parallel()
	for _, balancer := range []kgo.GroupBalancer{kgo.RangeBalancer(), kgo.CooperativeStickyBalancer()} {
		t.Run(balancer.ProtocolName(), func(t *testing.T) {
			t.Parallel()
			r := startGroupRig(t)
			var members []*kgo.Client
			for len(members) < 3 {
				members = append(members, r.franzMember(kgo.Balancers(balancer)))
				r.awaitShares(len(members))
			}
			members[0].Close() // the leader
			if got := r.awaitShares(2).Protocol; got != balancer.ProtocolName() {
				t.Fatalf("the group uses %q", got)
			}
		})
	}
}

func TestGroupAndItsCommitsSurviveAKill(t *testing.T) {
	t.Parallel()
	r := startGroupRig(t)
	member := r.franzMember(kgo.SessionTimeout(5*time.Minute), kgo.MetadataMinAge(50*time.Millisecond))
	r.produceRound()
	r.consumeRound(member, 0)
	id, generation := member.GroupMetadata()

	r.Kill()
	r.Restart()
	if got := r.committed(); got != groupPartitions {
		t.Fatalf("the offsets add up to %d after the kill", got)
	}
	r.produceRound()
	r.consumeRound(member, 1)
	if idAfter, generationAfter := member.GroupMetadata(); idAfter != id || generationAfter != generation {
		t.Fatalf("%s of generation %d became %s of %d", id, generation, idAfter, generationAfter)
	}

	member.Close()
	r.Restart()
	r.produceRound()
	r.consumeRound(r.franzMember(), 2)
}

func TestGroupEvictsAMemberThatVanishes(t *testing.T) {
	t.Parallel()
	r := startGroupRig(t)
	// A static member does not say that it leaves.
	vanishing := r.franzMember(kgo.InstanceID("vanishing"), kgo.SessionTimeout(6*time.Second))
	survivor := r.franzMember()
	r.awaitShares(2)
	vanishing.Close()
	r.awaitShares(1)
	r.produceRound()
	r.consumeRound(survivor, 0)
}

func TestGroupDeletionsSurviveAKill(t *testing.T) {
	t.Parallel()
	r := startGroupRig(t)
	ctx := harness.Context(t)
	var offsets kadm.Offsets
	offsets.AddOffset("t", 0, 5, -1)
	for _, group := range []string{"g", "deleted"} {
		harness.Must(t, r.admin.CommitAllOffsets(ctx, group, offsets))
	}
	_, err := r.admin.DeleteGroup(ctx, "deleted")
	harness.Must(t, err)
	_, err = r.admin.DeleteTopic(ctx, "t")
	harness.Must(t, err)
	r.CreateTopic("t", 1)

	r.Kill()
	r.Restart()
	if got := r.committed(); got != 0 {
		t.Fatalf("a new topic inherited offset %d", got)
	}
	if _, err := r.Kadm().DeleteGroup(ctx, "deleted"); !errors.Is(err, kerr.GroupIDNotFound) {
		t.Fatalf("deleting the group again gave %v", err)
	}
}

// groupCounter is a sarama handler that counts and commits each record.
type groupCounter struct{ atomic.Int64 }

func (*groupCounter) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*groupCounter) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c *groupCounter) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		c.Add(1)
		session.MarkMessage(message, "")
		session.Commit()
	}
	return nil
}

func (r groupRig) saramaMember(counter *groupCounter) (stop func()) {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.MaxWaitTime = 50 * time.Millisecond
	config.Consumer.Group.Heartbeat.Interval = 100 * time.Millisecond
	config.Consumer.Group.Session.Timeout = time.Minute
	member, err := sarama.NewConsumerGroup([]string{r.Addr}, "g", config)
	harness.Must(r.t, err)
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			_ = member.Consume(ctx, []string{"t"}, counter) // it returns at each rebalance
		}
		_ = member.Close()
	}()
	stop = func() { cancel(); <-done }
	r.t.Cleanup(stop)
	return stop
}

func TestGroupMixesSaramaAndFranzGo(t *testing.T) {
	t.Parallel()
	r := startGroupRig(t)
	var counter groupCounter
	stopFirst, stopSecond := r.saramaMember(&counter), r.saramaMember(&counter)
	r.awaitShares(2)
	r.produceRound()
	harness.Eventually(t, "sarama's commits", func() bool { return r.committed() == groupPartitions })

	franz := r.franzMember(kgo.Balancers(kgo.CooperativeStickyBalancer(), kgo.RangeBalancer()))
	if got := r.awaitShares(3).Protocol; got != "range" {
		t.Fatalf("the group uses %q, which sarama does not offer", got)
	}
	stopFirst()
	stopSecond()
	r.awaitShares(1)
	r.produceRound()
	r.consumeRound(franz, 1)
	if got := counter.Load(); got != groupPartitions {
		t.Fatalf("sarama was given %d records of %d", got, groupPartitions)
	}
}
