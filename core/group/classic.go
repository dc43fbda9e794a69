package group

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// State is where a group stands in a rebalance, under Kafka's name for it.
type State string

// A group goes round from PreparingRebalance to Stable, or to Empty when no member is left.
const (
	Empty               State = "Empty"
	PreparingRebalance  State = "PreparingRebalance"  // waiting for the members to join
	CompletingRebalance State = "CompletingRebalance" // waiting for the leader's assignments
	Stable              State = "Stable"
	Dead                State = "Dead" // there is no such group
)

var (
	errRebalancing   = fault.New(kerr.RebalanceInProgress, "the group is rebalancing: join it again")
	errUnknownMember = fault.New(kerr.UnknownMemberID, "the group has no such member: join it afresh")
	errFenced        = fault.New(kerr.FencedInstanceID, "another member has joined with the same group.instance.id")
)

// Identity names a member. InstanceID is empty unless the member is static.
type Identity struct {
	MemberID, InstanceID string
}

// Caller is the member that a request claims to come from.
type Caller struct {
	Group string
	Identity
	Generation int32
}

// Protocol is one way of assigning work that a member offers, with what the leader needs to know for it.
type Protocol struct {
	Name     string
	Metadata []byte
}

// Profile is what a member says of itself when it joins.
type Profile struct {
	Identity
	ClientID, Host                   string
	Login                            Login
	SessionTimeout, RebalanceTimeout time.Duration
	Protocols                        []Protocol // the most preferred first
}

// classic is a group under Kafka's classic protocol, in which one of the members computes the assignments.
type classic struct {
	*group
	coordinator   *Coordinator
	settled       []byte // the entry of the last Stable or Empty generation
	settledMillis int64

	state                  State
	generation             int32
	protocolType, protocol string
	leader                 string // between generations it may name a member that has gone

	members  map[string]*member
	static   map[string]*member // by instance id
	invited  map[string]*alarm  // ids given out with MEMBER_ID_REQUIRED and not yet used
	offers   map[string]int     // how many members offer each protocol
	joining  int                // members waiting for the answer to a join
	unsynced int                // members that have not asked for this generation's assignment

	phase    alarm // ends the wait for joins, or for syncs
	delaying bool  // in the initial delay
	newcomer bool  // a member has arrived during this stretch of the initial delay
}

type member struct {
	Profile
	assignment []byte
	consumer   *consumer // nil unless the protocol type is "consumer"
	charged    int       // to the group, beside its consumer

	session  alarm
	join     chan<- JoinResult // set while it waits
	sync     chan<- SyncResult // set while it waits
	fresh    bool              // it has not been in any generation yet
	unsynced bool
}

func newClassic(c *Coordinator, g *group) *classic {
	return &classic{
		group: g, coordinator: c, state: Empty,
		members: map[string]*member{}, static: map[string]*member{}, invited: map[string]*alarm{}, offers: map[string]int{},
	}
}

func (g *classic) sortedMembers() []*member {
	return slices.SortedFunc(maps.Values(g.members), func(a, b *member) int { return cmp.Compare(a.MemberID, b.MemberID) })
}

// enrol enters m in every table that depends on its profile or assignment.
func (g *classic) enrol(m *member) {
	g.members[m.MemberID] = m
	if m.InstanceID != "" {
		g.static[m.InstanceID] = m
	}
	countOffers(g.offers, m.Protocols, 1)
	m.charged = m.weight() + len(m.assignment)
	g.charge(m.charged)
	m.consumer = nil
	if g.protocolType == consumerProtocolType {
		m.consumer = decodeConsumer(m.Profile, m.metadata(g.protocol), m.assignment)
		m.consumer.generation = g.generation
		g.coordinator.addConsumer(g.group, m.consumer)
	}
}

// unenrol undoes enrol.
func (g *classic) unenrol(m *member) {
	delete(g.members, m.MemberID)
	delete(g.static, m.InstanceID)
	countOffers(g.offers, m.Protocols, -1)
	g.charge(-m.charged)
	if m.consumer != nil {
		g.coordinator.removeConsumer(g.group, m.consumer)
	}
}

func countOffers(offers map[string]int, protocols []Protocol, change int) {
	for _, protocol := range protocols {
		if offers[protocol.Name] += change; offers[protocol.Name] == 0 {
			delete(offers, protocol.Name)
		}
	}
}

// dismiss ends a member's session, and fails whatever it is waiting for.
func (g *classic) dismiss(m *member, cause error) {
	m.session.stop()
	g.answerJoin(m, refuseJoin(m.MemberID, cause))
	m.answerSync(refuseSync(cause))
}

// remove takes a member out. The caller sees to the rebalance.
func (g *classic) remove(m *member, reason string) {
	g.log("member removed", "member", m.MemberID, "reason", reason)
	g.dismiss(m, errUnknownMember)
	g.markSynced(m)
	g.unenrol(m)
}

// halt leaves the group with no timer running and no request waiting.
func (g *classic) halt() {
	g.phase.stop()
	for id := range g.invited {
		g.uninvite(id)
	}
	for _, m := range g.members {
		g.dismiss(m, errClosed)
	}
}

func (g *classic) findMember(who Identity) (*member, error) {
	m := g.members[who.MemberID]
	if who.InstanceID != "" {
		m = g.static[who.InstanceID]
	}
	switch {
	case m == nil:
		return nil, errUnknownMember
	case m.MemberID != who.MemberID:
		return nil, errFenced
	}
	return m, nil
}

// findCurrent is findMember for a request that must belong to the current generation.
func (g *classic) findCurrent(caller Caller) (*member, error) {
	m, err := g.findMember(caller.Identity)
	if err == nil && caller.Generation != g.generation {
		return nil, fault.New(kerr.IllegalGeneration, "the group is at generation %d, not %d", g.generation, caller.Generation)
	}
	return m, err
}

func (c *Coordinator) findCaller(caller Caller) (*classic, *member, error) {
	if err := c.admit(caller.Group); err != nil {
		return nil, nil, err
	}
	g := c.groups[caller.Group]
	if g == nil {
		return nil, nil, errUnknownMember
	}
	m, err := g.classic.findCurrent(caller)
	return g.classic, m, err
}

func (g *classic) log(message string, attributes ...any) {
	g.coordinator.options.Logger.Info(message, append([]any{"group", g.id, "generation", g.generation}, attributes...)...)
}

// metadata returns what the member said for a protocol, or for its favourite if it does not offer that one.
func (p Profile) metadata(protocol string) []byte {
	at := slices.IndexFunc(p.Protocols, func(offered Protocol) bool { return offered.Name == protocol })
	return p.Protocols[max(at, 0)].Metadata
}

func sameProtocols(a, b []Protocol) bool {
	return slices.EqualFunc(a, b, func(a, b Protocol) bool { return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata) })
}
