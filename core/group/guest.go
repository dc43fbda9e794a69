package group

// A guest is a member of a managed group that speaks the classic protocol, as during a rolling upgrade. It is always a
// follower: its join is one step towards its target, and its sync gets what it then holds.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

func (s standing) isGuest() bool { return len(s.protocols) > 0 }

func (g *managed) offeredByGuests(protocol Protocol) bool { return g.offers[protocol.Name] == g.guests }

// withProfile returns the standing of a guest after a join, and what it says that it holds.
func (c *Coordinator) withProfile(s standing, p Profile, metadata []byte) (standing, partitionSet, error) {
	var subscription kmsg.ConsumerMemberMetadata
	if subscription.ReadFrom(metadata) != nil {
		return s, nil, errNoCommonProtocol
	}
	s.clientID, s.host, s.login, s.rack = p.ClientID, p.Host, p.Login, orElse(subscription.Rack, "")
	s.rebalanceTimeout, s.sessionTimeout, s.protocols = p.RebalanceTimeout, p.SessionTimeout, p.Protocols
	s.wishes = wishes{topics: sortedSet(subscription.Topics)}
	owned := map[string][]int32{}
	for _, t := range subscription.OwnedPartitions {
		owned[t.Topic] = t.Partitions
	}
	return s, c.identify(owned), nil
}

// identify leaves out the topics that are gone.
func (c *Coordinator) identify(owned map[string][]int32) partitionSet {
	var topics []TopicPartitions
	for name, partitions := range owned {
		if shape, exists := c.topics[name]; exists {
			topics = append(topics, TopicPartitions{ID: shape.id, Partitions: partitions})
		}
	}
	return flatten(topics)
}

func (g *managed) joinGuest(request JoinRequest) JoinResult {
	at := slices.IndexFunc(request.Protocols, g.offeredByGuests)
	if at < 0 || request.ProtocolType != consumerProtocolType || new(kmsg.ConsumerMemberMetadata).ReadFrom(request.Protocols[at].Metadata) != nil {
		return refuseJoin(request.MemberID, errNoCommonProtocol)
	}
	if request.MemberID == "" && request.RequireMemberID && request.InstanceID == "" {
		return refuseJoin(g.classic.newMemberID(request.Profile), errMemberIDRequired)
	}
	protocol := request.Protocols[at]
	s, err := g.seatForGuest(request.Profile)
	if err != nil {
		return refuseJoin(request.MemberID, err)
	}
	next, owned, _ := g.coordinator.withProfile(s.standing, request.Profile, protocol.Metadata)
	if s, err = g.update(s, next); err != nil {
		return refuseJoin(request.MemberID, err)
	}
	s.unsynced = true
	g.coordinator.setAlarm(&s.syncing, s.rebalanceTimeout, func() { g.remove(s, "it did not sync within the rebalance timeout") })
	g.assignIfDue()
	g.reconcile(s, claim{made: true, partitions: owned})
	g.awaitRevocation(s)
	g.renewSession(s)
	return JoinResult{MemberID: s.MemberID, Generation: s.epoch, ProtocolType: consumerProtocolType, Protocol: protocol.Name, Commit: s.written}
}

func (g *managed) seatForGuest(p Profile) (*seat, error) {
	who := p.Identity
	switch {
	case who.MemberID == "":
		who.MemberID = g.classic.newMemberID(p)
		if former := g.static[who.InstanceID]; former != nil {
			return g.succeed(former, who), nil
		}
	case who.InstanceID != "" || g.seats[who.MemberID] != nil:
		return g.findSeat(who)
	}
	return g.newSeat(who)
}

// findGuest returns the guest that a classic request comes from, and renews its session.
func (g *managed) findGuest(caller Caller) (*seat, error) {
	s, err := g.findSeat(caller.Identity)
	switch {
	case err != nil:
		return nil, err
	case !s.isGuest():
		return nil, errUnknownMember
	case caller.Generation != s.epoch:
		return nil, fault.New(kerr.IllegalGeneration, "the member is at generation %d, not %d", s.epoch, caller.Generation)
	}
	g.renewSession(s)
	return s, nil
}

func (g *managed) syncGuest(request SyncRequest) SyncResult {
	s, err := g.findGuest(request.Caller)
	if err != nil {
		return refuseSync(err)
	}
	protocol := orElse(request.Protocol, s.protocols[0].Name)
	if contradicts(request.ProtocolType, consumerProtocolType) || !slices.ContainsFunc(s.protocols, func(p Protocol) bool { return p.Name == protocol }) {
		return refuseSync(errNoCommonProtocol)
	}
	s.synced()
	g.tally(s)
	return SyncResult{
		ProtocolType: consumerProtocolType, Protocol: protocol, Assignment: g.coordinator.classicAssignment(s.assigned), Commit: s.written,
	}
}

func (s *seat) synced() {
	s.unsynced = false
	s.syncing.stop()
}

// heartbeatGuest sends a guest to join again whenever that would bring it nearer to its target.
func (g *managed) heartbeatGuest(caller Caller) error {
	s, err := g.findGuest(caller)
	if err != nil {
		return err
	}
	if g.guests == len(g.seats) && g.state() == Stable {
		g.downgrade()
		return errRebalancing
	}
	released := slices.ContainsFunc(s.target, func(p partitionID) bool { return g.holders[p] == nil })
	if s.epoch == g.targetEpoch && len(s.revoking) == 0 && !released {
		return nil
	}
	if s.revocation.ring == nil {
		g.coordinator.setAlarm(&s.revocation, s.rebalanceTimeout, func() { g.remove(s, "it did not join within the rebalance timeout") })
	}
	return errRebalancing
}

// dismiss serves LeaveGroup, which guests send, and operators who remove a static member.
func (g *managed) dismiss(who Identity) error {
	if static := g.static[who.InstanceID]; static != nil && who.MemberID == "" {
		who = static.Identity
	}
	s, err := g.findSeat(who)
	if err == nil {
		g.remove(s, "it left")
	}
	return err
}
