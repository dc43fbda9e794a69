package group

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestJoinRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*JoinRequest)
		want   error
	}{
		"no group id":        {func(j *JoinRequest) { j.Group = "" }, kerr.InvalidGroupID},
		"huge group id":      {func(j *JoinRequest) { j.Group = strings.Repeat("g", 1<<15) }, kerr.InvalidRequest},
		"short session":      {func(j *JoinRequest) { j.SessionTimeout = limits.MinClassicSession - 1 }, kerr.InvalidSessionTimeout},
		"long session":       {func(j *JoinRequest) { j.SessionTimeout = limits.MaxClassicSession + 1 }, kerr.InvalidSessionTimeout},
		"other type":         {func(j *JoinRequest) { j.ProtocolType = "connect" }, kerr.InconsistentGroupProtocol},
		"other protocol":     {func(j *JoinRequest) { j.Protocols[0].Name = "sticky" }, kerr.InconsistentGroupProtocol},
		"no protocol":        {func(j *JoinRequest) { j.Group, j.Protocols = "new", nil }, kerr.InconsistentGroupProtocol},
		"unknown member":     {func(j *JoinRequest) { j.MemberID = "nobody" }, kerr.UnknownMemberID},
		"unknown group":      {func(j *JoinRequest) { j.Group, j.MemberID = "new", "nobody" }, kerr.UnknownMemberID},
		"another's instance": {func(j *JoinRequest) { j.Identity = Identity{"nobody", "a"} }, kerr.FencedInstanceID},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.stableGroup("a")
			request := joinAs(Identity{})
			c.change(&request)
			r.expect(answered(t, r.Join(request)).Err, c.want)
			r.expectState(Stable, 1)
		})
	}
}

func TestInitialDelayStretchesWhileMembersArrive(t *testing.T) {
	r := newRig(t)
	first := r.Join(joinAs(Identity{}))
	r.clock.Advance(initialDelay - time.Millisecond)
	second := r.Join(joinAs(Identity{}))
	r.clock.Advance(initialDelay)
	stillWaiting(t, first)
	r.clock.Advance(time.Millisecond)
	leader, follower := answered(t, first), answered(t, second)
	if leader.Generation != 1 || follower.Leader != leader.MemberID || len(leader.Members) != 2 || len(follower.Members) != 0 {
		t.Fatalf("leader got %+v, follower got %+v", leader, follower)
	}
}

func TestInitialDelayEndsAtTheRebalanceTimeout(t *testing.T) {
	r := newRig(t)
	first := r.Join(joinAs(Identity{}))
	for range rebalanceTimeout / time.Second {
		stillWaiting(t, first)
		r.Join(joinAs(Identity{}))
		r.clock.Advance(time.Second)
	}
	r.expect(answered(t, first).Err, nil)
}

func TestRebalanceWaitsForAnInvitedMember(t *testing.T) {
	for _, comes := range []bool{true, false} {
		r := newRig(t)
		leader := r.stableGroup("")[0]
		request := joinAs(Identity{})
		request.RequireMemberID = true
		invitation := answered(t, r.Join(request))
		r.expect(invitation.Err, kerr.MemberIDRequired)
		r.expectState(Stable, 1)

		join := r.Join(joinAs(leader.Identity))
		r.clock.Advance(sessionTimeout - time.Millisecond)
		stillWaiting(t, join)
		request.MemberID = invitation.MemberID
		if comes {
			r.expect(answered(t, r.Join(request)).Err, nil)
			r.expectState(CompletingRebalance, 2)
		} else {
			r.clock.Advance(time.Millisecond)
			r.expect(answered(t, r.Join(request)).Err, kerr.UnknownMemberID)
			r.expectState(CompletingRebalance, 1)
		}
		r.expect(answered(t, join).Err, nil)
	}
}

func TestProtocolElection(t *testing.T) {
	for want, offers := range map[string][][]string{
		"majority": {{"other", "majority"}, {"majority", "other"}, {"majority", "other"}},
		"shared":   {{"rare", "shared"}, {"rare", "rare", "shared"}, {"shared"}},
		"leader's": {{"leader's", "other"}, {"other", "leader's"}},
	} {
		r := newRig(t)
		var join <-chan JoinResult
		for _, protocols := range offers {
			join = r.Join(joinAs(Identity{}, protocols...))
		}
		r.clock.Advance(2 * initialDelay)
		if got := answered(t, join).Protocol; got != want {
			t.Errorf("%v elected %q, want %q", offers, got, want)
		}
	}
}

func TestFollowerGetsItsAssignmentOnceTheLeaderHasSynced(t *testing.T) {
	r := newRig(t)
	members := r.stableGroup("", "")
	leader, follower := members[0], members[1]
	r.Join(joinAs(leader.Identity))
	r.expect(r.Heartbeat(follower), kerr.RebalanceInProgress)
	r.expect(answered(t, r.Sync(SyncRequest{Caller: follower})).Err, kerr.RebalanceInProgress)
	r.Join(joinAs(follower.Identity))
	r.expect(r.Heartbeat(follower), kerr.IllegalGeneration)
	leader.Generation, follower.Generation = 2, 2
	r.expect(answered(t, r.Sync(SyncRequest{Caller: follower, Protocol: new("other")})).Err, kerr.InconsistentGroupProtocol)

	sync := r.Sync(SyncRequest{Caller: follower})
	r.pass(2*sessionTimeout, leader) // a member that waits cannot heartbeat, and is not evicted for it
	stillWaiting(t, sync)
	given := assignment("t", 0, 1)
	own := answered(t, r.Sync(SyncRequest{Caller: leader, Assignments: map[string][]byte{follower.MemberID: given}}))
	result := answered(t, sync)
	if !bytes.Equal(result.Assignment, given) || len(own.Assignment) != 0 {
		t.Fatalf("follower got %+v, leader got %+v", result, own)
	}
	r.expectAllWritten(result.Commit)
	r.expectAllWritten(answered(t, r.Sync(SyncRequest{Caller: follower})).Commit)
}

func TestFollowerRebalancesOnlyByChangingItsMetadata(t *testing.T) {
	r := newRig(t)
	follower := r.stableGroup("", "")[1]
	request := joinAs(follower.Identity)
	if result := answered(t, r.Join(request)); result.Generation != 1 {
		t.Fatalf("got %+v", result)
	}
	r.expectState(Stable, 2)
	request.Protocols[0].Metadata = subscription("t", "u")
	superseded := r.Join(request)
	r.expectState(PreparingRebalance, 2)
	stillWaiting(t, r.Join(request))
	r.expect(answered(t, superseded).Err, kerr.RebalanceInProgress)
}

func TestSilentMembersAreEvicted(t *testing.T) {
	r := newRig(t)
	members := r.stableGroup("", "")
	r.pass(sessionTimeout-time.Millisecond, members[1])
	r.expectState(Stable, 2)
	r.pass(time.Millisecond)
	r.expect(r.Heartbeat(members[0]), kerr.UnknownMemberID)
	if result := answered(t, r.Join(joinAs(members[1].Identity))); result.Leader != members[1].MemberID {
		t.Fatalf("the survivor does not lead: %+v", result)
	}
	r.pass(sessionTimeout)
	r.expectState(Empty, 0)
	r.restart().expectState(Empty, 0)
}

func TestRebalanceTimeoutDropsOnlyDynamicAbsentees(t *testing.T) {
	r := newRig(t)
	members := r.stableGroup("static", "", "")
	join := r.Join(joinAs(members[2].Identity, "range", "sticky"))
	r.pass(rebalanceTimeout-time.Millisecond, members[0], members[1])
	stillWaiting(t, join)
	r.pass(time.Millisecond)
	if result := answered(t, join); result.Leader != members[2].MemberID || len(result.Members) != 2 {
		t.Fatalf("got %+v", result)
	}
	r.expect(r.Heartbeat(members[1]), kerr.UnknownMemberID)
}

func TestLeaderThatNeverSyncsIsEvicted(t *testing.T) {
	r := newRig(t)
	members := r.stableGroup("", "")
	for i := range members {
		r.Join(joinAs(members[i].Identity))
		members[i].Generation++
	}
	sync := r.Sync(SyncRequest{Caller: members[1]})
	r.pass(rebalanceTimeout, members[0])
	r.expect(answered(t, sync).Err, kerr.RebalanceInProgress)
	r.expectState(PreparingRebalance, 1)
}

func TestStaticLeaderReturnsWithoutARebalance(t *testing.T) {
	for _, canSkip := range []bool{true, false} {
		r := newRig(t)
		old := r.stableGroup("a", "b")[0]
		request := joinAs(Identity{InstanceID: "a"})
		request.RequireMemberID, request.CanSkipAssignment, request.Host = true, canSkip, "10.0.0.2"
		result := answered(t, r.Join(request))
		r.expect(result.Err, nil)
		r.expectAllWritten(result.Commit)
		if leads := result.Leader == result.MemberID; leads != canSkip || result.SkipAssignment != canSkip || result.Generation != 1 {
			t.Fatalf("got %+v", result)
		}

		r = r.restart()
		r.expectState(Stable, 2)
		r.expect(r.Heartbeat(old), kerr.FencedInstanceID)
		sync := answered(t, r.Sync(SyncRequest{Caller: Caller{"g", Identity{result.MemberID, "a"}, 1}}))
		if host := r.readings["t"]["g"].consumers[result.MemberID].host; !bytes.Equal(sync.Assignment, assignment("t", 0)) || host != "10.0.0.2" {
			t.Fatalf("got %+v at %s", sync, host)
		}
	}
}

func TestStaticMemberFencesItsWaitingPredecessor(t *testing.T) {
	r := newRig(t)
	old := r.Join(joinAs(Identity{InstanceID: "a"}))
	successor := r.Join(joinAs(Identity{InstanceID: "a"}))
	r.expect(answered(t, old).Err, kerr.FencedInstanceID)
	r.clock.Advance(initialDelay)
	r.expect(answered(t, successor).Err, nil)
	r.expectState(CompletingRebalance, 1)
}

func TestLeave(t *testing.T) {
	r := newRig(t)
	r.expect(r.leave(Identity{MemberID: "nobody"}), kerr.UnknownMemberID)
	members := r.stableGroup("a", "")
	r.expect(r.leave(Identity{}), kerr.UnknownMemberID)
	r.expect(r.leave(Identity{"nobody", "a"}), kerr.FencedInstanceID)
	r.expectState(Stable, 2)
	r.expect(r.leave(Identity{InstanceID: "a"}), nil)
	r.expectState(PreparingRebalance, 1)
	r.expect(r.leave(members[1].Identity), nil)
	r.restart().expectState(Empty, 0)
}

func TestRestartKeepsTheGenerationAndItsSessions(t *testing.T) {
	r := newRig(t)
	members := r.stableGroup("", "")
	r.Join(joinAs(Identity{})) // a rebalance that the restart interrupts
	r = r.restart()
	r.pass(sessionTimeout-time.Millisecond, members[0])
	r.expect(r.Heartbeat(members[0]), nil)
	r.expectState(Stable, 2)
	r.pass(time.Millisecond)
	r.expectState(PreparingRebalance, 1)
}

func TestCloseAnswersWaitersAndWritesNoMore(t *testing.T) {
	r := newRig(t)
	member := r.stableGroup("")[0]
	join := r.Join(joinAs(Identity{}))
	written := len(r.entries)
	r.Close()
	r.expect(answered(t, join).Err, kerr.NotCoordinator)
	r.expect(r.commit(member, "t", 0, 1), kerr.NotCoordinator)
	r.clock.Advance(time.Hour)
	if len(r.entries) != written {
		t.Fatalf("%d entries were written after Close", len(r.entries)-written)
	}
}
