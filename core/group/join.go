package group

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/journal"
)

const (
	// firstJoinTimeout bounds a new member's wait for its first generation. Its client may have given up, and would
	// come back under another id.
	firstJoinTimeout = 5 * time.Minute
	maxIDPrefixBytes = 1024
)

var (
	errMemberIDRequired = fault.New(kerr.MemberIDRequired, "join again with the member id in this reply")
	errNoCommonProtocol = fault.New(kerr.InconsistentGroupProtocol, "the member offers no protocol that the whole group can use")
)

// JoinRequest asks for a place in the next generation. A new member leaves MemberID empty.
type JoinRequest struct {
	Group, ProtocolType string
	Profile
	RequireMemberID   bool // the client understands MEMBER_ID_REQUIRED
	CanSkipAssignment bool // the client understands JoinResult.SkipAssignment
}

// JoinResult answers a join. Its slices must not be changed.
type JoinResult struct {
	Err                    error
	MemberID, Leader       string
	Generation             int32
	ProtocolType, Protocol string
	Members                []Member // for the leader only
	SkipAssignment         bool     // the leader is to keep the assignments that the group has
	Commit                 journal.Commit
}

func refuseJoin(memberID string, cause error) JoinResult {
	return JoinResult{Err: cause, MemberID: memberID, Generation: -1, Commit: nothingWritten{}}
}

// Join returns a channel that gets one result, which nobody is obliged to receive. It keeps no slice of the request.
func (c *Coordinator) Join(request JoinRequest) <-chan JoinResult {
	request.Protocols = copyDistinct(request.Protocols)
	answer := make(chan JoinResult, 1)
	c.Lock()
	defer c.unlockAndReport()
	if host := c.hostOfGuests(request.Group); host != nil && request.check(c.options.Limits) == nil {
		answer <- host.joinGuest(request)
		return answer
	}
	g, err := c.groupToJoin(request)
	if err == nil && request.MemberID == "" {
		g.joinAfresh(request, answer)
	} else if err == nil {
		err = g.joinAgain(request, answer)
	}
	if err != nil {
		answer <- refuseJoin(request.MemberID, err)
	}
	return answer
}

func copyDistinct(protocols []Protocol) []Protocol {
	var distinct []Protocol
	seen := map[string]bool{}
	for _, protocol := range protocols {
		if !seen[protocol.Name] {
			seen[protocol.Name] = true
			distinct = append(distinct, Protocol{Name: protocol.Name, Metadata: bytes.Clone(protocol.Metadata)})
		}
	}
	return distinct
}

func (r JoinRequest) check(limits catalog.GroupLimits) error {
	if r.SessionTimeout < limits.MinClassicSession || r.SessionTimeout > limits.MaxClassicSession {
		return fault.New(kerr.InvalidSessionTimeout, "session.timeout.ms is %d: it must be from %d to %d",
			r.SessionTimeout.Milliseconds(), limits.MinClassicSession.Milliseconds(), limits.MaxClassicSession.Milliseconds())
	}
	names := []string{r.Group, r.ProtocolType, r.InstanceID}
	for _, protocol := range r.Protocols {
		names = append(names, protocol.Name)
	}
	return checkNames(names...)
}

func (c *Coordinator) groupToJoin(request JoinRequest) (*classic, error) {
	if err := c.admit(request.Group); err != nil {
		return nil, err
	}
	if err := request.check(c.options.Limits); err != nil {
		return nil, err
	}
	if c.groups[request.Group] == nil {
		if request.MemberID != "" {
			return nil, errUnknownMember
		}
		if err := c.roomForGroup(request.Group); err != nil {
			return nil, err
		}
		c.write(encodeOffsets(request.Group, nil))
	}
	g := c.groups[request.Group].classic
	if !g.accepts(request.ProtocolType, request.Protocols) {
		return nil, errNoCommonProtocol
	}
	if request.MemberID == "" && g.static[request.InstanceID] == nil {
		if err := c.roomForMember(len(g.members) + len(g.invited)); err != nil {
			return nil, err
		}
	}
	if err := g.roomForJoin(request); err != nil {
		return nil, err
	}
	if g.managed != nil { // it is empty, so it can change its type
		g.settle(nil)
	}
	return g, nil
}

func (g *classic) accepts(protocolType string, protocols []Protocol) bool {
	if g.state == Empty {
		return protocolType != "" && len(protocols) > 0
	}
	return protocolType == g.protocolType && slices.ContainsFunc(protocols, g.offeredByAll)
}

func (g *classic) offeredByAll(protocol Protocol) bool {
	return g.offers[protocol.Name] == len(g.members)
}

func (g *classic) joinAfresh(request JoinRequest, answer chan<- JoinResult) {
	request.MemberID = g.newMemberID(request.Profile)
	switch {
	case g.static[request.InstanceID] != nil:
		g.replaceStatic(request, answer)
	case request.RequireMemberID && request.InstanceID == "":
		g.invite(request.MemberID, request.SessionTimeout)
		answer <- refuseJoin(request.MemberID, errMemberIDRequired)
	default:
		g.add(request, answer)
	}
}

// newMemberID makes an id in Kafka's shape. It draws on the clock, not on chance, so that a simulation repeats.
func (g *classic) newMemberID(p Profile) string {
	prefix := p.ClientID
	if p.InstanceID != "" {
		prefix = p.InstanceID
	}
	prefix = strings.ToValidUTF8(prefix[:min(len(prefix), maxIDPrefixBytes)], "")
	c := g.coordinator
	for {
		c.issuedIDs++
		sum := sha256.Sum256(fmt.Append(nil, c.options.Clock.Now().UnixNano(), c.issuedIDs, g.generation))
		id := fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix, sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
		if g.members[id] == nil {
			return id
		}
	}
}

// invite reserves an id for one session. A rebalance waits for the invited as it does for members.
func (g *classic) invite(id string, timeout time.Duration) {
	g.invited[id] = &alarm{}
	g.charge(invitationBytes + len(id))
	g.coordinator.setAlarm(g.invited[id], timeout, func() {
		g.uninvite(id)
		g.completeJoinIfReady()
	})
}

func (g *classic) uninvite(id string) (wasInvited bool) {
	invitation := g.invited[id]
	if invitation != nil {
		invitation.stop()
		delete(g.invited, id)
		g.charge(-invitationBytes - len(id))
	}
	return invitation != nil
}

func (g *classic) add(request JoinRequest, answer chan<- JoinResult) {
	if len(g.members) == 0 {
		g.protocolType, g.leader = request.ProtocolType, request.MemberID
	}
	if g.state == PreparingRebalance && g.generation == 0 {
		g.newcomer = true
	}
	m := &member{Profile: request.Profile, fresh: true}
	g.enrol(m)
	g.awaitJoin(m, answer)
	g.expireAfter(m, firstJoinTimeout)
	g.rebalance("a member joined")
}

func (g *classic) joinAgain(request JoinRequest, answer chan<- JoinResult) error {
	if request.InstanceID == "" && g.uninvite(request.MemberID) {
		g.add(request, answer)
		return nil
	}
	m, err := g.findMember(request.Identity)
	if err != nil {
		return err
	}
	// A member that only missed its answer gets it again. But the leader of a stable group joins to ask for a rebalance.
	missedAnswer := g.state == CompletingRebalance || g.state == Stable && m.MemberID != g.leader
	if missedAnswer && sameProtocols(m.Protocols, request.Protocols) {
		answer <- g.joinResult(m)
		return nil
	}
	request.Identity = m.Identity
	g.update(m, request.Profile)
	g.awaitJoin(m, answer)
	g.rebalance("a member joined again")
	return nil
}

// replaceStatic gives a static member's place to its next incarnation, without a rebalance if the group is stable.
func (g *classic) replaceStatic(request JoinRequest, answer chan<- JoinResult) {
	m, formerLeader := g.static[request.InstanceID], g.leader
	g.dismiss(m, errFenced)
	if g.leader == m.MemberID {
		g.leader = request.MemberID
	}
	g.update(m, request.Profile)
	m.fresh = false
	g.renewSession(m)
	if g.state != Stable || g.electProtocol() != g.protocol {
		g.awaitJoin(m, answer)
		g.rebalance("a static member came back")
		return
	}
	g.settle(func(m *member) []byte { return m.assignment })
	result := g.joinResult(m)
	result.Commit = g.coordinator.lastWrite
	if request.CanSkipAssignment {
		result.SkipAssignment = g.leader == m.MemberID
	} else {
		// An older client must not learn that it leads, or it would compute assignments that nobody hands out.
		result.Leader, result.Members = formerLeader, nil
	}
	answer <- result
}

func (g *classic) update(m *member, profile Profile) {
	g.unenrol(m)
	m.Profile = profile
	g.enrol(m)
}

func (g *classic) awaitJoin(m *member, answer chan<- JoinResult) {
	g.answerJoin(m, refuseJoin(m.MemberID, errRebalancing))
	m.join = answer
	g.joining++
}

func (g *classic) answerJoin(m *member, result JoinResult) {
	if m.join != nil {
		m.join <- result
		m.join = nil
		g.joining--
	}
}

func (g *classic) joinResult(m *member) JoinResult {
	result := JoinResult{
		MemberID: m.MemberID, Leader: g.leader, Generation: g.generation,
		ProtocolType: g.protocolType, Protocol: g.protocol, Commit: nothingWritten{},
	}
	if m.MemberID == g.leader {
		result.Members = g.describeMembers(true)
	}
	return result
}
