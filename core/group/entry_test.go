package group

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/core/fault"
)

// firstEntries is one entry of each kind as first released. They must open for ever.
var firstEntries = []string{
	"\x01\x02g\x04\x02t\x04\x00\x54\x06\x02m\xd0\x0f\x00\x02\x0e\x01\x00\x00\x00\x02u\x02\x00\x02\x01\x00\x00\x00",
	"\x02\x02g\x02\x02t\x02\x02",
	"\x04\x02u",
	"\x05\x02t\x04\x06\xd0\x0f\x04\x02g\x02h",
	"\x03\x02h",
	"\x06\x02g\x0a\xd0\x0f\x02y\x02p\x02m\x02\x02m\x02i\x02c\x02h\x02u\x01\xe0\x5d\xe0\x5d\x02\x02p\x02M\x02A",
}

func TestFirstFormatOpens(t *testing.T) {
	var entries [][]byte
	for _, entry := range firstEntries {
		entries = append(entries, []byte(entry))
	}
	snapshot := "\x01\x2a\x01\x02g\x02\x02t\x04\x00\x54\x06\x02m\xd0\x0f\x00\x04\x00\x01\x00\x00\x00" + "\x46" + firstEntries[5]
	for _, r := range []*rig{recoverRig(t, nil, entries), recoverRig(t, []byte(snapshot), nil)} {
		wantOffsets := []TopicOffsets{{"t", []PartitionOffset{{0, Position{42, 3, "m"}, nil}, {2, Position{0, -1, ""}, nil}}}}
		if got, _ := r.Offsets("g", nil); !reflect.DeepEqual(got, wantOffsets) {
			t.Errorf("the offsets are %+v", got)
		}
		want := Description{Summary{"g", ClassicType, "y", Stable}, "p", []Member{{Identity{"m", "i"}, "c", "h", []byte("M"), []byte("A")}}}
		if got, _ := r.Describe("g"); !reflect.DeepEqual(got, want) || len(r.List()) != 1 {
			t.Errorf("the group is %+v, among %v", got, r.List())
		}
		r.expect(r.Heartbeat(Caller{"g", Identity{"m", "i"}, 5}), nil)
	}
}

func TestDamagedEntryChangesNothing(t *testing.T) {
	r := newRig(t)
	for _, entry := range firstEntries {
		before := r.Snapshot()
		for length := range len(entry) {
			r.expect(r.Apply([]byte(entry[:length])), fault.ErrDamaged)
		}
		r.expect(r.Apply([]byte(entry+"\x00")), fault.ErrDamaged)
		r.expect(r.Apply([]byte("\x7f"+entry[1:])), fault.ErrDamaged)
		if !bytes.Equal(r.Snapshot(), before) {
			t.Fatalf("a damaged form of %q changed the state", entry)
		}
		r.expect(r.Apply([]byte(entry)), nil)
	}
	snapshot := r.Snapshot()
	r.expect(newRig(t).Restore(snapshot[:len(snapshot)-1]), fault.ErrDamaged)
	r.expect(newRig(t).Restore([]byte{snapshotVersion + 1}), fault.ErrDamaged)
}

// step is one random request, or a wait.
type step struct{ Kind, Group, Member, Choice int }

// history plays steps against a rig, and keeps every answer that it is owed.
type history struct {
	*rig
	joins []<-chan JoinResult
	syncs []<-chan SyncResult
}

func (h *history) play(s step) {
	groupID, topic := fmt.Sprint("g", s.Group), fmt.Sprint("t", s.Choice%2)
	caller, assignments := outsider(groupID), map[string][]byte{}
	if g := h.groups[groupID]; g != nil {
		for i, m := range g.classic.sortedMembers() {
			assignments[m.MemberID] = assignment(topic, int32(i))
			if i <= s.Member {
				caller = Caller{groupID, m.Identity, g.classic.generation}
			}
		}
	}
	join := func(who Identity) {
		request := joinAs(who, []string{"a", "b", "a"}[s.Choice%3:]...)
		request.Group, request.RequireMemberID, request.Protocols[0].Metadata = groupID, s.Choice == 5, subscription(topic)
		h.joins = append(h.joins, h.Join(request))
	}
	actions := []func(){
		func() { join(Identity{InstanceID: []string{"", "", "x", "y"}[s.Member]}) },
		func() { join(caller.Identity) },
		func() { h.syncs = append(h.syncs, h.Sync(SyncRequest{Caller: caller, Assignments: assignments})) },
		func() { h.clock.Advance(time.Duration(s.Choice) * 2 * time.Second) },
		func() { _ = h.commit(caller, topic, int32(s.Member), int64(s.Choice)) },
		func() { _ = h.Heartbeat(caller) },
		func() { _, _, _ = h.Leave(groupID, []Identity{caller.Identity}) },
		func() { _, _ = h.DeleteOffsets(groupID, offsetAt(topic, int32(s.Member), 0), anyPartition) },
		func() { _, _ = h.Delete(groupID) },
		func() { h.DropTopic(topic) },
		func() { h.StartAtBeginning(topic, 1, 3) },
		func() { h.RebalanceIfUnassigned(topic, 2) },
	}
	actions[s.Kind]()
}

// expectAllToWindDown checks that, left alone, every request is answered and every member is forgotten.
func (h *history) expectAllToWindDown() {
	h.clock.Advance(time.Hour)
	for _, join := range h.joins {
		answered(h.t, join)
	}
	for _, sync := range h.syncs {
		answered(h.t, sync)
	}
	for id, group := range h.groups {
		if g := group.classic; g.state != Empty || len(g.members)+len(g.static)+len(g.invited)+len(g.offers)+g.joining+g.unsynced != 0 {
			h.t.Fatalf("%s is left as %+v", id, g)
		}
		if g := group.managed; g != nil && len(g.seats)+len(g.static)+len(g.holders)+len(g.offers)+len(g.patterns)+g.guests+g.unsettled != 0 {
			h.t.Fatalf("%s is left as %+v", id, g)
		}
	}
	for topic, readings := range h.readings {
		for id, r := range readings {
			if len(r.consumers) > 0 || len(r.offsets) == 0 || h.groups[id].readings[topic] != r {
				h.t.Fatalf("%s still reads %s: %+v", id, topic, r)
			}
		}
	}
}

func TestAnyHistoryRecoversAndRepeats(t *testing.T) {
	kinds := []int{0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 10, 11}
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{
			rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.IntRange(0, 1).Draw(t, "group"),
			rapid.IntRange(0, 3).Draw(t, "member"), rapid.IntRange(0, 5).Draw(t, "choice"),
		}
	}), 60, 200)
	rapid.Check(t, func(t *rapid.T) {
		script := steps.Draw(t, "steps")
		checkpointAt := rapid.IntRange(0, len(script)-1).Draw(t, "checkpoint")
		live, twin := &history{rig: newRig(t)}, &history{rig: newRig(t)}
		live.expectToRepeatAndRecover(twin.rig, script, checkpointAt, func(s step) { live.play(s); twin.play(s) })
	})
}

// expectToRepeatAndRecover plays a script on the history and its twin, and recovers with and without a checkpoint.
func (h *history) expectToRepeatAndRecover(twin *rig, script []step, checkpointAt int, playBoth func(step)) {
	var checkpoint []byte
	var covered int
	for i, s := range script {
		if i == checkpointAt {
			checkpoint, covered = h.Snapshot(), len(h.entries)
		}
		playBoth(s)
	}
	if !slices.EqualFunc(h.entries, twin.entries, bytes.Equal) {
		h.t.Fatalf("the same steps wrote different journals")
	}
	for _, recovered := range []*rig{h.restart(), recoverRig(h.t, checkpoint, h.entries[covered:])} {
		if !bytes.Equal(recovered.Snapshot(), h.Snapshot()) {
			h.t.Fatalf("recovered %q, want %q", recovered.Snapshot(), h.Snapshot())
		}
		(&history{rig: recovered}).expectAllToWindDown()
	}
	h.expectAllToWindDown()
}
