package group

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// BeatRequest is a heartbeat under the consumer protocol. Each nil field, and a negative RebalanceTimeout, means "as
// before". Generation is the member's epoch: 0 to join, -1 to leave, and -2 to leave and keep a static place.
type BeatRequest struct {
	Caller
	ClientID, Host          string
	Login                   Login
	RebalanceTimeout        time.Duration
	Rack, Pattern, Assignor *string
	Topics                  []string
	Owned                   []TopicPartitions
	Sight                   Sight
}

// BeatResult answers a heartbeat.
type BeatResult struct {
	MemberID string
	Epoch    int32
	Interval time.Duration
	// Assignment is nil if the member knows it already.
	Assignment []TopicPartitions
	Commit     journal.Commit
}

// Beat joins, stays in or leaves a group under the consumer protocol. A joining member without an id is given one.
func (c *Coordinator) Beat(request BeatRequest) (BeatResult, error) {
	if err := request.check(); err != nil {
		return BeatResult{}, err
	}
	c.Lock()
	defer c.unlockAndReport()
	g, err := c.groupToBeat(request.Caller)
	if err != nil {
		return BeatResult{}, err
	}
	if request.Generation < joiningEpoch {
		err = g.leave(request.Caller)
		return BeatResult{MemberID: request.MemberID, Epoch: request.Generation, Commit: c.lastWrite}, err
	}
	claim := claim{made: request.Owned != nil, partitions: flatten(request.Owned)}
	s, err := g.seatFor(request, claim)
	if err != nil {
		return BeatResult{}, err
	}
	return g.beat(s, request, claim)
}

func (r BeatRequest) check() error {
	invalid := func(reason string) error { return fault.New(kerr.InvalidRequest, "%s", reason) }
	joining := r.Generation == joiningEpoch
	switch {
	case strings.TrimSpace(r.Group) == "":
		return invalid("the group id is empty")
	case r.Generation < awayEpoch:
		return invalid("a member epoch cannot be below -2")
	case !joining && r.MemberID == "":
		return invalid("the member id is empty")
	case r.Generation == awayEpoch && r.InstanceID == "":
		return invalid("only a member with an instance id can leave and keep its place")
	case joining && r.RebalanceTimeout < 0:
		return invalid("a joining member must give its rebalance timeout")
	case joining && (r.Owned == nil || len(r.Owned) > 0):
		return invalid("a joining member must give an empty list of partitions")
	case joining && r.Topics == nil && r.Pattern == nil:
		return invalid("a joining member must subscribe to topics or to a regular expression")
	case r.Assignor != nil && assignors[*r.Assignor] == nil:
		return fault.New(kerr.UnsupportedAssignor, "there is no assignor %.80q: use %s or %s", *r.Assignor, uniformAssignor, rangeAssignor)
	}
	pattern := orElse(r.Pattern, "")
	if err := checkNames(append([]string{r.Group, r.MemberID, r.InstanceID, orElse(r.Rack, ""), pattern}, r.Topics...)...); err != nil || pattern == "" {
		return err
	}
	_, err := compilePattern(pattern)
	return err
}

func orElse(given *string, otherwise string) string {
	if given == nil {
		return otherwise
	}
	return *given
}

// groupToBeat creates a missing group for a member that joins, and changes the type of a classic one.
func (c *Coordinator) groupToBeat(caller Caller) (*managed, error) {
	g := c.groups[caller.Group]
	switch {
	case c.closed:
		return nil, errClosed
	case g != nil && g.managed != nil:
		return g.managed, nil
	case caller.Generation != joiningEpoch:
		return nil, fault.New(kerr.GroupIDNotFound, "there is no group %q under the consumer protocol", caller.Group)
	}
	if err := c.roomForGroup(caller.Group); err != nil {
		return nil, err
	}
	g = c.ensureGroup(caller.Group)
	err := g.classic.upgrade()
	return g.managed, err
}

func (g *managed) findSeat(who Identity) (*seat, error) {
	s := g.seats[who.MemberID]
	if who.InstanceID != "" {
		s = g.static[who.InstanceID]
	}
	switch {
	case s == nil:
		return nil, errUnknownMember
	case s.MemberID != who.MemberID:
		return nil, errFenced
	}
	return s, nil
}

func (g *managed) leave(caller Caller) error {
	s, err := g.findSeat(caller.Identity)
	switch {
	case err != nil:
		return err
	case caller.Generation == leavingEpoch:
		g.remove(s, "it left")
		return nil
	}
	next := s.standing
	next.epoch, next.revoking = awayEpoch, nil
	g.store(next)
	g.awaitRevocation(s)
	return nil
}

// seatFor returns the seat of a member that may send this heartbeat. That of a new member is not in the group yet.
func (g *managed) seatFor(request BeatRequest, claim claim) (*seat, error) {
	if request.Generation == joiningEpoch {
		return g.seatForJoin(request)
	}
	s, err := g.findSeat(request.Identity)
	if err == nil && s.isGuest() {
		return nil, errUnknownMember
	}
	if err != nil || request.Generation == s.epoch {
		return s, err
	}
	// A member that missed the answer with its new epoch may go on, if it holds nothing that it should not.
	if request.Generation == s.previousEpoch && s.epoch != awayEpoch && claim.made && claim.partitions.within(s.assigned) {
		return s, nil
	}
	return nil, fault.New(kerr.FencedMemberEpoch, "the member is at epoch %d, not %d: give up all partitions and join again", s.epoch, request.Generation)
}

func (g *managed) seatForJoin(request BeatRequest) (*seat, error) {
	who := request.Identity
	if who.MemberID == "" {
		who.MemberID = g.classic.newMemberID(Profile{Identity: who, ClientID: request.ClientID})
	}
	s, former := g.seats[who.MemberID], g.static[who.InstanceID]
	switch {
	case s != nil && (who.InstanceID == "" || s == former):
		return s, nil
	case s != nil:
		return nil, fault.New(kerr.FencedInstanceID, "member %q has joined with another group.instance.id", who.MemberID)
	case former == nil:
		return g.newSeat(who)
	case former.epoch != awayEpoch && !former.isGuest(): // a guest does not say when it goes
		return nil, fault.New(kerr.UnreleasedInstanceID, "member %q still has the group.instance.id %q", former.MemberID, who.InstanceID)
	}
	return g.succeed(former, who), nil
}

// succeed gives a static member's place to its next incarnation, without a rebalance.
func (g *managed) succeed(former *seat, who Identity) *seat {
	next := former.standing
	next.Identity, next.epoch, next.previousEpoch = who, joiningEpoch, joiningEpoch
	g.vacate(former)
	s := g.store(next)
	s.target = former.target
	g.renewSession(s) // its join may yet be refused
	return s
}

func (g *managed) beat(s *seat, request BeatRequest, claim claim) (BeatResult, error) {
	before := s.assigned
	if orElse(request.Pattern, s.pattern) != "" {
		g.lookWith(request.Sight, request.Generation == joiningEpoch)
	}
	s, err := g.restate(s, request)
	if err != nil {
		return BeatResult{}, err
	}
	s.synced()
	g.assignIfDue()
	g.reconcile(s, claim)
	g.renewSession(s)
	result := BeatResult{MemberID: s.MemberID, Epoch: s.epoch, Interval: g.beatInterval(), Commit: s.written}
	saysAll := request.RebalanceTimeout >= 0 && (request.Topics != nil || request.Pattern != nil) && claim.made
	if saysAll || request.Generation != s.epoch || !slices.Equal(before, s.assigned) {
		result.Assignment = s.assigned.byTopic(nil)
	}
	return result, nil
}

// restate stores what a heartbeat says of its member, and returns the member's seat in the group.
func (g *managed) restate(s *seat, request BeatRequest) (*seat, error) {
	next := s.standing
	next.clientID, next.host, next.login, next.rack = request.ClientID, request.Host, request.Login, orElse(request.Rack, s.rack)
	next.sessionTimeout, next.protocols = 0, nil
	next.pattern, next.assignor = orElse(request.Pattern, s.pattern), orElse(request.Assignor, s.assignor)
	if request.RebalanceTimeout >= 0 {
		next.rebalanceTimeout = request.RebalanceTimeout
	}
	if request.Topics != nil {
		next.topics = sortedSet(slices.Clone(request.Topics))
	}
	return g.update(s, next)
}

// update stores a member's profile if it is new or has changed, and calls for new targets if they depend on that.
func (g *managed) update(s *seat, next standing) (*seat, error) {
	sameWishes := g.seats[s.MemberID] == s && next.equal(s.wishes)
	if sameWishes && next.sameProfile(s.standing) {
		return s, nil
	}
	if err := g.roomForStanding(s, next); err != nil {
		return nil, err
	}
	if sameWishes {
		return g.store(next), nil
	}
	g.nextEpoch()
	s = g.store(next)
	s.target, _ = s.target.split(func(p partitionID) bool { return s.consumer.subscribes(g.coordinator.topicNames[p.topic]) })
	g.tally(s)
	g.invalidate()
	return s, nil
}

// Members learn of a change only by asking. So they ask often just after one, when more are likely, and less often as
// the group stays quiet.
const (
	shortestBeat    = 50 * time.Millisecond
	reconcilingBeat = 500 * time.Millisecond
)

func (g *managed) beatInterval() time.Duration {
	longest := g.coordinator.timingOf(g.id).HeartbeatInterval
	if g.state() != Stable {
		longest = min(longest, reconcilingBeat)
	}
	quiet := g.coordinator.options.Clock.Now().Sub(g.movedAt)
	return min(max(quiet/2, shortestBeat), longest)
}
