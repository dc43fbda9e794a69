package group

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/journal"
)

const (
	initialDelay     = 3 * time.Second
	sessionTimeout   = 10 * time.Second
	rebalanceTimeout = 30 * time.Second
)

var limits = catalog.DefaultLimits().Groups

// rig is a coordinator on a simulated clock, with a journal in memory. Its members belong to the group "g".
type rig struct {
	*Coordinator
	t       failer
	clock   *clock.Sim
	entries [][]byte
	changed []string
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// place is the Commit of the journal's first so many entries.
type place int

func (place) Wait() error { return nil }

func (r *rig) Write(entry []byte) journal.Commit {
	r.entries = append(r.entries, bytes.Clone(entry))
	return place(len(r.entries))
}

func newRig(t failer) *rig { return recoverRig(t, nil, nil) }

func recoverRig(t failer, snapshot []byte, entries [][]byte) *rig {
	t.Helper()
	return recoverWithTopics(t, snapshot, entries, nil)
}

func recoverWithTopics(t failer, snapshot []byte, entries [][]byte, topics map[string]topicShape) *rig {
	t.Helper()
	r := &rig{t: t, clock: clock.NewSim(time.UnixMilli(1_700_000_000_000)), entries: slices.Clone(entries)}
	r.Coordinator = New(Options{
		Clock: r.clock, Journal: r, Logger: slog.New(slog.DiscardHandler), InitialDelay: initialDelay, Limits: limits,
		Changed: func(changes []Change) {
			r.List() // deadlocks if the lock is still held
			for _, change := range changes {
				r.changed = append(r.changed, change.Topic)
			}
		},
	})
	if snapshot != nil {
		r.expect(r.Restore(snapshot), nil)
	}
	for _, entry := range entries {
		r.expect(r.Apply(entry), nil)
	}
	for name, shape := range topics {
		r.SetTopic(name, shape.id, shape.partitions)
	}
	r.Start()
	return r
}

func (r *rig) restart() *rig { return recoverWithTopics(r.t, nil, r.entries, r.topics) }

func (r *rig) expect(got, want error) {
	r.t.Helper()
	if !errors.Is(got, want) {
		r.t.Fatalf("got error %v, want %v", got, want)
	}
}

func (r *rig) expectState(state State, members int) {
	r.t.Helper()
	if got, _ := r.Describe("g"); got.State != state || len(got.Members) != members {
		r.t.Fatalf("the group is %s with %d members, want %s with %d", got.State, len(got.Members), state, members)
	}
}

func (r *rig) expectAllWritten(commit journal.Commit) {
	r.t.Helper()
	if commit != place(len(r.entries)) {
		r.t.Fatalf("the answer waits for %v, want all %d entries", commit, len(r.entries))
	}
}

func answered[Result any](t failer, answer <-chan Result) Result {
	t.Helper()
	if len(answer) == 0 {
		t.Fatalf("the request has not been answered")
	}
	return <-answer
}

func stillWaiting[Result any](t *testing.T, answer <-chan Result) {
	t.Helper()
	if len(answer) > 0 {
		t.Fatalf("the request was answered too early: %+v", <-answer)
	}
}

func subscription(topics ...string) []byte {
	return (&kmsg.ConsumerMemberMetadata{Version: 3, Topics: topics}).AppendTo(nil)
}

func assignment(topic string, partitions ...int32) []byte {
	owned := []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: partitions}}
	return (&kmsg.ConsumerMemberAssignment{Topics: owned}).AppendTo(nil)
}

// joinAs is the join of a consumer of topic "t".
func joinAs(who Identity, protocols ...string) JoinRequest {
	request := JoinRequest{Group: "g", ProtocolType: "consumer", Profile: Profile{
		Identity: who, ClientID: "client", Host: "10.0.0.1", SessionTimeout: sessionTimeout, RebalanceTimeout: rebalanceTimeout,
	}}
	if len(protocols) == 0 {
		protocols = []string{"range"}
	}
	for _, name := range protocols {
		request.Protocols = append(request.Protocols, Protocol{Name: name, Metadata: subscription("t")})
	}
	return request
}

// stableGroup forms a generation with a member for each instance id. The first leads, and member i owns partition i.
func (r *rig) stableGroup(instanceIDs ...string) []Caller {
	r.t.Helper()
	var joins []<-chan JoinResult
	for _, id := range instanceIDs {
		joins = append(joins, r.Join(joinAs(Identity{InstanceID: id})))
	}
	r.clock.Advance(2 * initialDelay)
	var callers []Caller
	assignments := map[string][]byte{}
	for i, join := range joins {
		result := answered(r.t, join)
		r.expect(result.Err, nil)
		callers = append(callers, Caller{"g", Identity{result.MemberID, instanceIDs[i]}, result.Generation})
		assignments[result.MemberID] = assignment("t", int32(i))
	}
	for _, caller := range callers {
		r.expect(answered(r.t, r.Sync(SyncRequest{Caller: caller, Assignments: assignments})).Err, nil)
	}
	return callers
}

// pass lets time go by while some members keep up their heartbeats.
func (r *rig) pass(span time.Duration, alive ...Caller) {
	for ; span > 0; span -= time.Second {
		for _, caller := range alive {
			_ = r.Heartbeat(caller)
		}
		r.clock.Advance(min(span, time.Second))
	}
}

func outsider(groupID string) Caller { return Caller{Group: groupID, Generation: -1} }

func anyPartition(string, int32) bool { return true }

func offsetAt(topic string, partition int32, offset int64) []TopicOffsets {
	return []TopicOffsets{{topic, []PartitionOffset{{Partition: partition, Position: Position{Offset: offset}}}}}
}

func (r *rig) commit(caller Caller, topic string, partition int32, offset int64) error {
	_, err := r.Commit(CommitRequest{Caller: caller, Topics: offsetAt(topic, partition, offset)}, anyPartition)
	return err
}

// expectOffset checks a committed offset, where -1 stands for none.
func (r *rig) expectOffset(groupID, topic string, partition int32, want int64) {
	r.t.Helper()
	got, ok := r.Committed(groupID, topic, partition)
	if !ok {
		got = -1
	}
	if got != want {
		r.t.Fatalf("%s is at %d on %s/%d, want %d", groupID, got, topic, partition, want)
	}
}

func (r *rig) leave(who Identity) error {
	r.t.Helper()
	errs, _, err := r.Leave("g", []Identity{who})
	r.expect(err, nil)
	return errs[0]
}
