package group

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/catalog"
	"weir/core/fault"
)

// client is a member of "g" under the consumer protocol. It holds what it was last told to.
type client struct {
	request BeatRequest
	last    BeatResult
}

func newClient(id string, topics ...string) *client {
	return &client{request: BeatRequest{
		Caller: Caller{Group: "g", Identity: Identity{MemberID: id}}, ClientID: id, Host: "10.0.0.1",
		RebalanceTimeout: rebalanceTimeout, Topics: topics, Owned: []TopicPartitions{},
	}}
}

func (m *client) holds() int { return len(flatten(m.request.Owned)) }

// beat sends a heartbeat, and takes in the answer. An error leaves the client as it was.
func (r *rig) beat(m *client) error {
	result, err := r.Beat(m.request)
	if err == nil {
		m.last, m.request.Generation, m.request.Owned = result, result.Epoch, result.Assignment
	}
	return err
}

func (r *rig) quit(m *client, epoch int32) {
	r.t.Helper()
	m.request.Generation = epoch
	r.expect(r.beat(m), nil)
}

// settle has the clients send heartbeats until the group is stable, and checks how many partitions each then holds.
func (r *rig) settle(clients []*client, want ...int) {
	r.t.Helper()
	for range 4 {
		for _, m := range clients {
			r.expect(r.beat(m), nil)
		}
		r.clock.Advance(limits.Default.AssignmentInterval)
	}
	r.expectState(Stable, len(clients))
	for i, count := range want {
		if got := clients[i].holds(); got != count {
			r.t.Fatalf("member %d holds %d partitions, want %d", i, got, count)
		}
	}
}

func (r *rig) setTopic(name string, partitions int32) {
	var id catalog.TopicID
	copy(id[:], name)
	r.SetTopic(name, id, partitions)
}

// settledPair returns two members that share the four partitions of "t".
func settledPair(t *testing.T) (r *rig, a, b *client) {
	t.Helper()
	r, a, b = newRig(t), newClient("a", "t"), newClient("b", "t")
	r.setTopic("t", 4)
	r.settle([]*client{a, b}, 2, 2)
	return r, a, b
}

func (r *rig) expectOwned(m *client, want int) {
	r.t.Helper()
	if got := r.Owners("t", m.request.Login.Principal, m.request.Host, m.request.ClientID); len(got) != want {
		r.t.Fatalf("%s is seen to own %v, want %d partitions", m.request.MemberID, got, want)
	}
}

func TestBadHeartbeatsAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*BeatRequest)
		want  error
	}{
		"no group id":       {func(r *BeatRequest) { r.Group = " " }, kerr.InvalidRequest},
		"no subscription":   {func(r *BeatRequest) { r.Topics = nil }, kerr.InvalidRequest},
		"no partition list": {func(r *BeatRequest) { r.Owned = nil }, kerr.InvalidRequest},
		"no timeout":        {func(r *BeatRequest) { r.RebalanceTimeout = -1 }, kerr.InvalidRequest},
		"away, not static":  {func(r *BeatRequest) { r.Generation = awayEpoch }, kerr.InvalidRequest},
		"unknown assignor":  {func(r *BeatRequest) { r.Assignor = new("mine") }, kerr.UnsupportedAssignor},
		"bad pattern":       {func(r *BeatRequest) { r.Pattern = new("a)(b") }, kerr.InvalidRegularExpression},
		"missing group":     {func(r *BeatRequest) { r.Generation = 3 }, kerr.GroupIDNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			r, m := newRig(t), newClient("a", "t")
			test.spoil(&m.request)
			if r.expect(r.beat(m), test.want); len(r.entries) > 0 {
				t.Fatal("a refused heartbeat changed the state")
			}
		})
	}
}

func TestPartitionIsRevokedBeforeItIsAssigned(t *testing.T) {
	r, a, b := newRig(t), newClient("a", "t"), newClient("b", "t")
	r.setTopic("t", 4)
	r.settle([]*client{a}, 4)
	r.expect(r.beat(b), nil)
	r.expect(r.beat(a), nil)
	r.expect(r.beat(b), nil)
	if a.holds() != 2 || b.holds() != 0 || a.last.Epoch >= b.last.Epoch {
		t.Fatalf("before the revocation is confirmed: %+v and %+v", a.last, b.last)
	}
	r.expectOwned(a, 4)
	r = r.restart()
	r.expectOwned(a, 4)
	r.expect(r.beat(a), nil)
	r.expect(r.beat(b), nil)
	r.expectAllWritten(b.last.Commit)
	r.expectOwned(a, 2)
	r.expectOwned(b, 2)
}

func TestSlowAndSilentMembersAreRemoved(t *testing.T) {
	r, a, _ := settledPair(t)
	for range 5 {
		r.expect(r.beat(a), nil)
		r.clock.Advance(limits.Default.SessionTimeout / 4)
	}
	r.settle([]*client{a}, 4)
	c := newClient("c", "t")
	r.expect(r.beat(c), nil)
	_, err := r.Beat(a.request)
	r.expect(err, nil)
	r.clock.Advance(rebalanceTimeout)
	r.expect(r.beat(a), kerr.UnknownMemberID)
	r.settle([]*client{c}, 4)
}

func TestEpochsFenceHeartbeatsCommitsAndFetches(t *testing.T) {
	r, a, b := settledPair(t)
	old, kept, gained := a.request.Caller, a.request.Owned[0].Partitions[0], b.request.Owned[0].Partitions[0]
	r.quit(b, leavingEpoch)
	_, err := r.Beat(a.request) // the answer is lost
	r.expect(err, nil)
	r.settle([]*client{a}, 4)
	r.expect(r.commit(old, "t", kept, 1), nil)
	r.expect(r.commit(old, "t", gained, 1), kerr.StaleMemberEpoch)
	r.expect(r.commit(a.request.Caller, "t", gained, 1), nil)
	r.expect(r.commit(outsider("g"), "t", 0, 1), kerr.UnknownMemberID)
	r.expect(r.AdmitFetch(old), kerr.StaleMemberEpoch)
	r.expect(r.AdmitFetch(a.request.Caller), nil)
	r.expect(r.AdmitFetch(outsider("g")), nil)
	a.request.Generation++
	r.expect(r.beat(a), kerr.FencedMemberEpoch)
}

func TestStaticMemberComesBackWithoutARebalance(t *testing.T) {
	r, a, b, next := newRig(t), newClient("a", "t"), newClient("b", "t"), newClient("next", "t")
	a.request.InstanceID, next.request.InstanceID = "i", "i"
	r.setTopic("t", 4)
	r.settle([]*client{a, b}, 2, 2)
	before := a.request
	r.expect(r.beat(next), kerr.UnreleasedInstanceID)
	r.quit(a, awayEpoch)
	r.settle([]*client{next, b}, 2, 2)
	if next.last.Epoch != before.Generation || !slices.Equal(flatten(next.request.Owned), flatten(before.Owned)) {
		t.Fatalf("it came back to %+v from %+v", next.last, before)
	}
	_, err := r.Beat(before)
	r.expect(err, kerr.FencedInstanceID)
	r.expect(r.leave(Identity{InstanceID: "i"}), nil)
	r.settle([]*client{b}, 4)
}

func TestPatternFollowsTopics(t *testing.T) {
	r, a := newRig(t), newClient("a")
	a.request.Pattern = new("log|log-.*")
	r.setTopic("log-a", 1)
	r.setTopic("catalog", 8)
	r.settle([]*client{a}, 1)
	r.setTopic("log-b", 2)
	r.settle([]*client{a}, 3)
	r.setTopic("log-a", 4)
	r.settle([]*client{a}, 6)
	r.DropTopic("log-b")
	r.settle([]*client{a}, 4)
	if readers := r.Readers("log-b"); len(readers) > 0 {
		t.Fatalf("a deleted topic is read by %v", readers)
	}
}

func TestSettledGroupIsUnchangedByARestart(t *testing.T) {
	r, a, b := settledPair(t)
	after := r.restart()
	after.settle([]*client{a, b}, 2, 2)
	if len(after.entries) != len(r.entries) || !bytes.Equal(after.Snapshot(), r.Snapshot()) {
		t.Fatal("the restart changed the group")
	}
}

func TestTruncatedEntryOfAManagedGroupIsRefused(t *testing.T) {
	live, _, _ := settledPair(t)
	r := newRig(t)
	for _, entry := range live.entries {
		for length := range entry {
			r.expect(r.Apply(entry[:length]), fault.ErrDamaged)
		}
	}
	r.expectState(Dead, 0)
}

func TestManyMembersSettleWithLinearWork(t *testing.T) {
	const members = 200
	r := newRig(t)
	r.setTopic("t", 2*members)
	var clients []*client
	for i := range members {
		clients = append(clients, newClient(fmt.Sprint(i), "t"))
	}
	r.settle(clients, slices.Repeat([]int{2}, members)...)
	if len(r.entries) > 6*members {
		t.Fatalf("%d entries were written", len(r.entries))
	}
	busy := clients[0].last.Interval
	r.clock.Advance(20 * time.Second)
	r.expect(r.beat(clients[0]), nil)
	if quiet := clients[0].last.Interval; busy > reconcilingBeat || quiet != limits.Default.HeartbeatInterval {
		t.Fatalf("heartbeats came every %v, then every %v", busy, quiet)
	}
}

func TestGroupSettingsAreCheckedAndKept(t *testing.T) {
	r, _, _ := settledPair(t)
	set := func(name, value string) error {
		_, err := r.Configure("g", false, func(values catalog.Values) error { values[name] = value; return nil })
		return err
	}
	r.expect(set("consumer.session.timeout.ms", "1s"), kerr.InvalidConfig)
	r.expect(set("consumer.session", "50s"), kerr.InvalidConfig)
	r.expect(set("consumer.session.timeout.ms", "55s"), nil)
	r = recoverWithTopics(t, r.Snapshot(), nil, r.topics)
	r.clock.Advance(54 * time.Second)
	r.expectState(Stable, 2)
	r.clock.Advance(time.Second)
	r.expectState(Empty, 0)
}

func TestOffsetsExpire(t *testing.T) {
	retention := time.Duration(limits.OffsetRetentionMinutes) * time.Minute
	r, a := newRig(t), newClient("a", "t")
	for _, topic := range []string{"t", "unread"} {
		r.expect(r.commit(outsider("g"), topic, 0, 7), nil)
	}
	r.expect(r.commit(outsider("simple"), "t", 0, 7), nil)
	r.clock.Advance(retention)
	r.settle([]*client{a})
	r.Expire()
	r.expectOffset("g", "t", 0, 7)
	r.expectOffset("g", "unread", 0, -1)
	r.quit(a, leavingEpoch)
	r.clock.Advance(retention - time.Second)
	r.Expire()
	if groups := r.List(); len(groups) != 1 || groups[0].ID != "g" {
		t.Fatalf("the groups are %v", groups)
	}
	r.clock.Advance(time.Second)
	if r.Expire(); len(r.restart().List()) > 0 {
		t.Fatalf("%v are left", r.List())
	}
}

func TestClassicOffsetsAgeFromWhenTheGroupEmptied(t *testing.T) {
	retention := time.Duration(limits.OffsetRetentionMinutes) * time.Minute
	r := newRig(t)
	r.expect(r.commit(outsider("g"), "t", 0, 7), nil)
	r.clock.Advance(retention)
	member := r.stableGroup("")[0]
	r.Expire()
	r.expect(r.leave(member.Identity), nil)
	r.Expire()
	r.expectOffset("g", "t", 0, 7)
	r.clock.Advance(retention)
	r.Expire()
	r.expectState(Dead, 0)
}

func TestEmptyGroupChangesTypeAndKeepsItsOffsets(t *testing.T) {
	r, a := newRig(t), newClient("a", "t")
	r.expect(r.commit(outsider("g"), "t", 0, 7), nil)
	r.settle([]*client{a})
	_, err := r.Delete("g")
	r.expect(err, kerr.NonEmptyGroup)
	r.quit(a, leavingEpoch)
	consumer := r.restart().List()[0].Type
	r.stableGroup("")
	if classic := r.restart().List()[0].Type; consumer != ConsumerType || classic != ClassicType {
		t.Fatalf("the group was %s, then %s", consumer, classic)
	}
	r.expectOffset("g", "t", 0, 7)
}

func TestUserDataBlocksAnUpgradeUnlessTheAssignorIsStock(t *testing.T) {
	for protocol, want := range map[string]error{"cooperative-sticky": nil, "stream": kerr.GroupIDNotFound} {
		r := newRig(t)
		join := r.Join(joinAs(Identity{}, protocol))
		r.clock.Advance(2 * initialDelay)
		joined := answered(t, join)
		assignments := map[string][]byte{joined.MemberID: (&kmsg.ConsumerMemberAssignment{UserData: []byte("more")}).AppendTo(nil)}
		r.Sync(SyncRequest{Caller: Caller{"g", Identity{MemberID: joined.MemberID}, joined.Generation}, Assignments: assignments})
		r.expect(r.beat(newClient("a", "t")), want)
	}
}

func TestGroupOfAnotherKindIsNotUpgraded(t *testing.T) {
	r, request := newRig(t), joinAs(Identity{})
	request.ProtocolType = "connect"
	r.Join(request)
	r.expect(r.beat(newClient("a", "t")), kerr.GroupIDNotFound)
	r.expectState(PreparingRebalance, 1)
}
