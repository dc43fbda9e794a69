package group

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestWhoMayCommit(t *testing.T) {
	r := newRig(t)
	r.expect(r.commit(Caller{Group: "g", Generation: 1}, "t", 0, 1), kerr.GroupIDNotFound)
	r.expect(r.commit(outsider("g"), "t", 0, 2), nil)
	members := r.stableGroup("", "")
	r.expect(r.commit(outsider("g"), "t", 0, 3), kerr.UnknownMemberID)
	r.expect(r.commit(Caller{"g", members[0].Identity, 7}, "t", 0, 4), kerr.IllegalGeneration)
	r.expectOffset("g", "t", 0, 2)

	r.Join(joinAs(members[0].Identity))
	r.expect(r.commit(members[1], "t", 0, 5), nil) // its last word before it gives its partitions up
	r.Join(joinAs(members[1].Identity))
	members[1].Generation++
	r.expect(r.commit(members[1], "t", 0, 6), kerr.RebalanceInProgress)
	r.restart().expectOffset("g", "t", 0, 5)
}

func TestCommitRenewsTheSession(t *testing.T) {
	r := newRig(t)
	member := r.stableGroup("")[0]
	for range 3 {
		r.clock.Advance(sessionTimeout - 1)
		r.expect(r.commit(member, "t", 0, 1), nil)
	}
}

func TestCommitStoresTheGoodPartitions(t *testing.T) {
	r := newRig(t)
	good := PartitionOffset{Partition: 0, Position: Position{Offset: 1 << 40, LeaderEpoch: 3, Metadata: strings.Repeat("é", MaxMetadataLength)}}
	partitions := []PartitionOffset{good, {Partition: 1, Position: Position{Metadata: good.Metadata + "x"}}, {Partition: 2}}
	request := CommitRequest{Caller: outsider("g"), Topics: []TopicOffsets{{"t", partitions}}}
	commit, err := r.Commit(request, func(_ string, partition int32) bool { return partition < 2 })
	r.expect(err, nil)
	r.expectAllWritten(commit)
	r.expect(partitions[1].Err, kerr.OffsetMetadataTooLarge)
	r.expect(partitions[2].Err, kerr.UnknownTopicOrPartition)

	all, commit := r.Offsets("g", nil)
	r.expectAllWritten(commit)
	if !reflect.DeepEqual(all, []TopicOffsets{{"t", []PartitionOffset{good}}}) {
		t.Fatalf("the group has %+v", all)
	}
	for _, groupID := range []string{"g", "missing"} {
		if got, _ := r.Offsets(groupID, offsetAt("t", 1, 9)); got[0].Partitions[0].Position != NoPosition {
			t.Fatalf("%s has %+v", groupID, got)
		}
	}
}

func TestCommitThatRacesATopicsDeletionIsRefused(t *testing.T) {
	r := newRig(t)
	topics, dropped := offsetAt("t", 0, 5), false
	_, err := r.Commit(CommitRequest{Caller: outsider("g"), Topics: topics}, func(string, int32) bool {
		if dropped {
			return false
		}
		dropped = true
		r.DropTopic("t")
		return true
	})
	r.expect(err, nil)
	r.expect(topics[0].Partitions[0].Err, kerr.UnknownTopicOrPartition)
	r.expectOffset("g", "t", 0, -1)
}

func TestDeletion(t *testing.T) {
	r := newRig(t)
	member := r.stableGroup("")[0]
	for _, topic := range []string{"t", "old"} {
		r.expect(r.commit(member, topic, 0, 1), nil)
	}
	topics := append(offsetAt("t", 0, 0), offsetAt("old", 0, 0)...)
	commit, err := r.DeleteOffsets("g", topics, anyPartition)
	r.expect(err, nil)
	r.expectAllWritten(commit)
	r.expect(topics[0].Partitions[0].Err, kerr.GroupSubscribedToTopic)
	r.expectOffset("g", "t", 0, 1)
	r.expectOffset("g", "old", 0, -1)

	_, err = r.Delete("g")
	r.expect(err, kerr.NonEmptyGroup)
	r.expect(r.leave(member.Identity), nil)
	commit, err = r.Delete("g")
	r.expect(err, nil)
	r.expectAllWritten(commit)
	r = r.restart()
	r.expectState(Dead, 0)
	r.expectOffset("g", "t", 0, -1)
	_, err = r.Delete("g")
	r.expect(err, kerr.GroupIDNotFound)
}

func TestGrowthStartsEveryReaderAtTheBeginning(t *testing.T) {
	r := newRig(t)
	r.expect(r.commit(outsider("idle"), "t", 2, 9), nil)
	r.expect(r.commit(outsider("elsewhere"), "u", 0, 9), nil)
	r.Join(joinAs(Identity{})) // subscribed, though nothing durable says so yet
	if got := r.Readers("t"); !slices.Equal(got, []string{"g", "idle"}) {
		t.Fatalf("the readers are %v", got)
	}
	r.expectAllWritten(r.StartAtBeginning("t", 2, 4))
	r = r.restart()
	for partition, want := range []int64{-1, -1, 0, 0, -1} {
		r.expectOffset("g", "t", int32(partition), want)
	}
	r.expectOffset("idle", "t", 2, 9)
	r.expectOffset("idle", "t", 3, 0)
	r.expectOffset("elsewhere", "t", 3, -1)

	r.expectAllWritten(r.DropTopic("t"))
	if got := r.restart().Readers("t"); len(got) > 0 {
		t.Fatalf("a dropped topic is read by %v", got)
	}
	r.expectOffset("elsewhere", "u", 0, 9)
}

func TestRebalanceIfUnassigned(t *testing.T) {
	r := newRig(t)
	r.expect(r.commit(outsider("idle"), "t", 0, 1), nil)
	member := r.stableGroup("")[0]
	if r.RebalanceIfUnassigned("t", 1) {
		t.Fatal("waiting though every partition is owned")
	}
	r.expectState(Stable, 1)
	for _, owned := range [][]int32{{0, 0, 7}, {0, 1}} {
		for range 2 {
			if !r.RebalanceIfUnassigned("t", 2) {
				t.Fatal("not waiting though partition 1 has no owner")
			}
		}
		r.expectState(PreparingRebalance, 1)
		member.Generation = answered(t, r.Join(joinAs(member.Identity))).Generation
		r.Sync(SyncRequest{Caller: member, Assignments: map[string][]byte{member.MemberID: assignment("t", owned...)}})
	}
	if r.RebalanceIfUnassigned("t", 2) {
		t.Fatal("waiting though the group has caught up")
	}
}

func TestChangesAreReported(t *testing.T) {
	r := newRig(t)
	member := r.stableGroup("")[0]
	for _, step := range []struct {
		name string
		do   func()
		want []string
	}{
		{"commit", func() { r.expect(r.commit(member, "u", 0, 1), nil) }, []string{"u"}},
		{"the broker's calls", func() { r.StartAtBeginning("u", 1, 2); r.DropTopic("u") }, nil},
		{"idleness", func() { r.Sync(SyncRequest{Caller: member}) }, nil},
		{"eviction", func() { r.clock.Advance(sessionTimeout) }, []string{"t"}},
	} {
		r.changed = nil
		if step.do(); !slices.Equal(r.changed, step.want) {
			t.Errorf("%s reported %v, want %v", step.name, r.changed, step.want)
		}
	}
}
