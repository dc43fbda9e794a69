package groups

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestOnlyThePartitionsThatMoveAreRevoked(t *testing.T) {
	t.Parallel()
	underEachProtocol(t, func(r *rig, protocol string) {
		r.CreateTopic("t", 6)
		var members []*member
		for len(members) < 3 {
			members = append(members, r.join(protocols[protocol]))
			r.awaitShares(protocol, 6/len(members), members...)
		}
		members[2].Close()
		r.awaitShares(protocol, 3, members[:2]...)
		if first, second := members[0].revoked.Load(), members[1].revoked.Load(); first != 4 || second != 1 {
			r.t.Fatalf("the members gave up %d and %d partitions, want 4 and 1", first, second)
		}
	})
}

func TestStaticMemberRestartsWithoutDisturbingOthers(t *testing.T) {
	t.Parallel()
	underEachProtocol(t, func(r *rig, protocol string) {
		r.CreateTopic("t", 4)
		stays, restarts := r.join(protocols[protocol], kgo.InstanceID("a")), r.join(protocols[protocol], kgo.InstanceID("b"))
		r.awaitShares(protocol, 2, stays, restarts)
		before := stays.revoked.Load()
		_, generation := stays.GroupMetadata()
		restarts.Close()
		r.awaitShares(protocol, 2, stays, r.join(protocols[protocol], kgo.InstanceID("b")))
		if _, now := stays.GroupMetadata(); now > generation+1 || stays.revoked.Load() != before {
			r.t.Fatalf("the other member went from generation %d to %d, and gave up %d partitions", generation, now, stays.revoked.Load()-before)
		}
	})
}

func TestPatternFollowsTopicsAsTheyComeGrowAndGo(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.CreateTopic("log-a", 1)
	r.CreateTopic("other", 5)
	m := r.join(protocols["consumer"], kgo.ConsumeTopics("^log-"), kgo.ConsumeRegex())
	r.awaitShares("consumer", 1, m)
	r.CreateTopic("log-b", 2)
	r.awaitShares("consumer", 3, m)
	r.grow("log-a", 2)
	r.awaitShares("consumer", 4, m)
	_, err := r.admin.DeleteTopic(harness.Context(t), "log-b")
	harness.Must(t, err)
	r.awaitShares("consumer", 2, m)
}

func TestAssignmentAndCommitsSurviveAKill(t *testing.T) {
	t.Parallel()
	r, ctx := start(t), harness.Context(t)
	r.CreateTopic("t", 1)
	m := r.join(protocols["consumer"], kgo.DefaultProduceTopic("t"))
	var epochs []int32
	for round := range int64(2) {
		harness.Must(t, m.ProduceSync(ctx, kgo.StringRecord("v")).FirstErr())
		records := r.read(m, 1)
		harness.Must(t, m.CommitRecords(ctx, records...))
		r.Kill()
		r.Restart()
		r.awaitShares("consumer", 1, m)
		offsets, err := r.admin.FetchOffsets(ctx, "g")
		harness.Must(t, err)
		described, err := r.admin.DescribeConsumerGroups(ctx, "g")
		harness.Must(t, err)
		epochs = append(epochs, described["g"].Epoch)
		if got := offsets["t"][0].At; got != round+1 || len(described["g"].Members) != 1 {
			t.Fatalf("the commit is %d, and the group is %+v", got, described["g"])
		}
	}
	if epochs[0] != epochs[1] || m.revoked.Load() > 0 {
		t.Fatalf("the epochs were %v, and the member lost %d partitions", epochs, m.revoked.Load())
	}
}

func TestRollingUpgradeAndBack(t *testing.T) {
	t.Parallel()
	for _, balancer := range []kgo.GroupBalancer{kgo.RangeBalancer(), kgo.CooperativeStickyBalancer()} {
		t.Run(balancer.ProtocolName(), func(t *testing.T) {
			t.Parallel()
			r, classic := start(t), kgo.Balancers(balancer)
			r.CreateTopic("t", 6)
			a, b := r.join(classic), r.join(classic)
			r.awaitShares("classic", 3, a, b)
			upgraded := r.join(protocols["consumer"])
			r.awaitShares("consumer", 2, a, b, upgraded)
			r.Kill()
			r.Restart()
			b.Close()
			r.awaitShares("consumer", 3, a, upgraded)
			b = r.join(classic)
			r.awaitShares("consumer", 2, a, b, upgraded)
			upgraded.Close()
			r.awaitShares("classic", 3, a, b)
		})
	}
}

func TestEmptyGroupExpires(t *testing.T) {
	t.Parallel()
	r := start(t, `"offsets.retention.check.interval.ms" = 50`)
	r.CreateTopic("t", 1)
	m := r.join(protocols["consumer"], kgo.RebalanceTimeout(time.Minute))
	r.awaitShares("consumer", 1, m)
	m.Close()
	harness.Eventually(t, "the group to be removed", func() bool {
		listed, err := r.admin.ListGroups(t.Context())
		return err == nil && len(listed) == 0
	})
}
