package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// claim is what a heartbeat says that its member holds.
type claim struct {
	made       bool
	partitions partitionSet
}

func (c claim) mayHoldAny(partitions partitionSet) bool {
	return len(partitions) > 0 && (!c.made || c.partitions.overlaps(partitions))
}

// reconcile moves a member one step towards its target. It gives up what it must before it gets the target's epoch or
// anything new, and it gets a partition only once nobody else holds it.
func (g *managed) reconcile(s *seat, claim claim) {
	if g.tally(s); !s.unsettled || claim.mayHoldAny(s.revoking) {
		return
	}
	next := s.standing
	next.assigned, next.revoking = s.assigned.split(s.target.has)
	if !claim.mayHoldAny(next.revoking) {
		next.revoking = nil
		next.assigned, _ = s.target.split(func(p partitionID) bool { return g.holders[p] == nil || g.holders[p] == s })
		if next.epoch != g.targetEpoch {
			next.previousEpoch, next.epoch = next.epoch, g.targetEpoch
		}
	}
	if next.epoch == s.epoch && slices.Equal(next.assigned, s.assigned) && slices.Equal(next.revoking, s.revoking) {
		return
	}
	next.since = map[partitionID]int32{}
	for _, p := range slices.Concat(next.assigned, next.revoking) {
		next.since[p] = next.epoch
		if s.assigned.has(p) {
			next.since[p] = s.since[p]
		}
	}
	g.store(next)
	g.awaitRevocation(s)
}

func errStaleEpoch(s *seat, epoch int32) error {
	return fault.New(kerr.StaleMemberEpoch, "the member is at epoch %d, not %d", s.epoch, epoch)
}

// admitCommit takes a commit from anyone while the group is empty, and otherwise from its members. An epoch can rise
// while a commit is on its way, so an older one will do for partitions that the member has held ever since.
func (g *managed) admitCommit(request CommitRequest) error {
	if request.Generation < 0 && len(g.seats) == 0 {
		return nil
	}
	s := g.seats[request.MemberID]
	switch {
	case s == nil:
		return errUnknownMember
	case s.isGuest():
		_, err := g.findGuest(request.Caller)
		return err
	case request.PredatesEpochs:
		return fault.New(kerr.UnsupportedVersion, "a member under the consumer protocol must commit with OffsetCommit v9 or later")
	case request.Generation == s.epoch:
		return nil
	case request.Generation > s.epoch:
		return errStaleEpoch(s, request.Generation)
	}
	for _, t := range request.Topics {
		for _, p := range t.Partitions {
			since, held := s.since[partitionID{g.coordinator.topics[t.Topic].id, p.Partition}]
			if p.Err == nil && (!held || request.Generation < since) {
				return errStaleEpoch(s, request.Generation)
			}
		}
	}
	return nil
}

// AdmitFetch checks the epoch of a member that asks for its group's offsets. A caller outside the group has no
// Identity and a negative Generation, and may always ask. So may anyone of a classic group.
func (c *Coordinator) AdmitFetch(caller Caller) error {
	if caller.MemberID == "" && caller.Generation < 0 {
		return nil
	}
	c.Lock()
	defer c.Unlock()
	g := c.groups[caller.Group]
	if g == nil || g.managed == nil {
		return nil
	}
	s, err := g.managed.findSeat(caller.Identity)
	if err == nil && !s.isGuest() && s.epoch != caller.Generation {
		return errStaleEpoch(s, caller.Generation)
	}
	return err
}
