package group

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func names(prefix string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprint(prefix, i))
	}
	return all
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// floods are the ways to make the coordinator keep things. Each call adds to a group of its own.
var floods = map[string]func(r *rig, id string) error{
	"empty groups":   func(r *rig, id string) error { return r.commit(outsider(id), "t", 0, 0) },
	"long group ids": func(r *rig, id string) error { return r.commit(outsider(id+strings.Repeat("g", 30_000)), "t", 0, 0) },
	"offsets":        func(r *rig, id string) error { return r.commitMany(id, "") },
	"their metadata": func(r *rig, id string) error { return r.commitMany(id, strings.Repeat("m", 1000)) },
	"members' metadata": func(r *rig, id string) error {
		return r.joinAndSync(id, make([]byte, 100_000), nil)
	},
	"subscriptions": func(r *rig, id string) error { return r.joinAndSync(id, subscription(names(id, 500)...), nil) },
	"assignments": func(r *rig, id string) error {
		return r.joinAndSync(id, nil, assignment("t", make([]int32, 30_000)...))
	},
	"invitations": func(r *rig, _ string) error {
		request := joinAs(Identity{})
		request.RequireMemberID, request.ClientID = true, strings.Repeat("c", 1000)
		if err := answered(r.t, r.Join(request)).Err; err != errMemberIDRequired { //nolint:errorlint // it is that very value
			return err
		}
		return nil
	},
	"assigned partitions": func(r *rig, id string) error { return r.beatIn(id, nil, "t") },
	"named topics":        func(r *rig, id string) error { return r.beatIn(id, nil, names(id, 500)...) },
	"patterns":            func(r *rig, id string) error { return r.beatIn(id, new("(ab|cd){1000}")) },
}

func (r *rig) commitMany(id, metadata string) error {
	topics := []TopicOffsets{{Topic: "t"}}
	for partition := range int32(300) {
		topics[0].Partitions = append(topics[0].Partitions, PartitionOffset{Partition: partition, Position: Position{Metadata: metadata}})
	}
	_, err := r.Commit(CommitRequest{Caller: outsider(id), Topics: topics}, anyPartition)
	return err
}

func (r *rig) joinAndSync(id string, metadata, assigned []byte) error {
	request := joinAs(Identity{})
	request.Group, request.Protocols[0].Metadata, request.SessionTimeout = id, metadata, limits.MaxClassicSession
	join := r.Join(request)
	r.clock.Advance(initialDelay * 2)
	joined := answered(r.t, join)
	if joined.Err != nil {
		return joined.Err
	}
	caller := Caller{id, Identity{MemberID: joined.MemberID}, joined.Generation}
	return answered(r.t, r.Sync(SyncRequest{Caller: caller, Assignments: map[string][]byte{joined.MemberID: assigned}})).Err
}

func (r *rig) beatIn(id string, pattern *string, topics ...string) error {
	m := newClient("m", topics...)
	m.request.Group, m.request.Pattern = id, pattern
	return r.beat(m)
}

func TestEveryFloodStopsNearMaxGroupBytesAndIsGivenBack(t *testing.T) {
	const limit = 4 << 20
	for name, flood := range floods {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.options.Limits.MaxBytes, r.options.Changed = limit, nil
			r.setTopic("t", 1000)
			r.expect(r.commit(outsider("early"), "t", 0, 1), nil)
			before, err := liveBytes(), error(nil)
			for i := 0; err == nil && i < 10_000; i++ {
				err = flood(r, fmt.Sprint(i, "-"))
				r.entries, r.changed = nil, nil
			}
			r.expect(err, kerr.PolicyViolation)
			if grown := liveBytes() - before; grown > limit*5/4 || grown < limit/8 {
				t.Errorf("the heap grew by %d bytes under a limit of %d", grown, limit)
			}
			r.expect(r.commit(outsider("early"), "t", 0, 2), nil)

			r.clock.Advance(2 * limits.MaxClassicSession)
			for _, g := range r.List() {
				_, err := r.Delete(g.ID)
				r.expect(err, nil)
			}
			if r.weight != 0 {
				t.Errorf("with no groups left, they weigh %d", r.weight)
			}
		})
	}
}

func TestAFullBrokerLetsItsGroupsRebalance(t *testing.T) {
	r := newRig(t)
	leader := r.stableGroup("")[0]
	r.options.Limits.MaxBytes = 1
	joined := answered(t, r.Join(joinAs(leader.Identity)))
	r.expect(joined.Err, nil)
	leader.Generation = joined.Generation
	r.expect(answered(t, r.Sync(SyncRequest{Caller: leader, Assignments: map[string][]byte{leader.MemberID: assignment("t", 1)}})).Err, nil)
	r.expect(answered(t, r.Join(joinAs(Identity{}))).Err, kerr.PolicyViolation)
	if again := r.restart(); again.weight != r.weight {
		t.Errorf("the groups weigh %d, and %d after a restart", r.weight, again.weight)
	}
}

func TestAPatternThatCompilesTooLargeIsRefused(t *testing.T) {
	for pattern, want := range map[string]error{
		`\pL[\w.-]{1,248}`:               nil,
		strings.Repeat("a{1000}", 100):   kerr.InvalidRegularExpression,
		strings.Repeat(`[\pL\pN]`, 1000): kerr.InvalidRegularExpression,
	} {
		r := newRig(t)
		r.expect(r.beatIn("g", &pattern), want)
	}
}

func TestAGuestMustSyncWithinItsRebalanceTimeout(t *testing.T) {
	for syncs, members := range map[bool]int{true: 2, false: 1} {
		r, host := newRig(t), newClient("a", "t")
		r.expect(r.beat(host), nil)
		joined := answered(t, r.Join(joinAs(Identity{})))
		guest := Caller{"g", Identity{MemberID: joined.MemberID}, joined.Generation}
		r.clock.Advance(limits.Default.AssignmentInterval)
		guest.Generation = answered(t, r.Join(joinAs(guest.Identity))).Generation
		if syncs {
			r.expect(answered(t, r.Sync(SyncRequest{Caller: guest})).Err, nil)
		}
		r.expect(r.Heartbeat(guest), nil)
		r.pass(rebalanceTimeout+sessionTimeout, guest)
		if got, _ := r.Describe("g"); len(got.Members) != members {
			t.Errorf("with syncs=%t the group has %d members, want %d", syncs, len(got.Members), members)
		}
	}
}

func TestAStaticMembersPlaceLapsesIfItsSuccessorIsRefused(t *testing.T) {
	r, first, next := newRig(t), newClient("a", "t"), newClient("b", "t", "more")
	first.request.InstanceID, next.request.InstanceID = "i", "i"
	r.expect(r.beat(first), nil)
	r.quit(first, awayEpoch)
	r.options.Limits.MaxBytes = 1
	r.expect(r.beat(next), kerr.PolicyViolation)
	r.clock.Advance(limits.Default.SessionTimeout)
	r.expectState(Empty, 0)
}
