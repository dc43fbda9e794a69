package group

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"weir/core/journal"
)

// ConsumerType is Kafka's name for groups under the consumer protocol of KIP-848.
const ConsumerType = "consumer"

// A group under the consumer protocol is Empty, Stable or in one of these.
const (
	Assigning   State = "Assigning"   // its targets are out of date
	Reconciling State = "Reconciling" // some member has not reached its target
)

// The epochs by which a member says that it comes or goes.
const (
	joiningEpoch = 0
	leavingEpoch = -1
	awayEpoch    = -2 // a static member that will be back
)

// managed is a group under the consumer protocol. The coordinator computes a target for each member, and each moves
// towards its own as it sends heartbeats. What members hold is durable. Targets are not: they follow from that.
type managed struct {
	*group
	coordinator *Coordinator

	epoch       int32
	epochMillis int64 // when the epoch began
	seats       map[string]*seat
	static      map[string]*seat // by instance id
	holders     map[partitionID]*seat
	patterns    map[string]*pattern
	sight       Sight // what the patterns may match
	guests      int
	offers      map[string]int // how many guests offer each protocol

	targetEpoch   int32
	assignor      string
	stale         bool // the targets are to be computed again
	topicsChanged bool
	assigning     alarm
	assignedAt    time.Time
	movedAt       time.Time // when a target or a member last changed
	unsettled     int       // members that have not reached their targets
}

// seat is a member of a managed group.
type seat struct {
	standing
	target    partitionSet
	consumer  *consumer
	unsettled bool
	unsynced  bool           // a guest that has yet to ask what its last join gave it
	written   journal.Commit // of its standing
	charged   int            // to the group, for its standing

	session, revocation, syncing alarm
}

// standing is what is durable of a seat. A change replaces its slices and its map.
type standing struct {
	Identity
	clientID, host, rack string
	login                Login
	rebalanceTimeout     time.Duration
	wishes
	// Only a guest has these.
	sessionTimeout time.Duration
	protocols      []Protocol

	epoch, previousEpoch int32
	// assigned is what the member has been told to read, and revoking what it has still to give up.
	assigned, revoking partitionSet
	// since has the epoch at which it got each of those.
	since map[partitionID]int32
}

// wishes are what a member's target depends on.
type wishes struct {
	topics            []string // sorted
	pattern, assignor string
}

func (w wishes) equal(other wishes) bool {
	return w.pattern == other.pattern && w.assignor == other.assignor && slices.Equal(w.topics, other.topics)
}

func (s standing) sameProfile(other standing) bool {
	return s.clientID == other.clientID && s.host == other.host && s.rack == other.rack && s.rebalanceTimeout == other.rebalanceTimeout &&
		s.login == other.login && s.sessionTimeout == other.sessionTimeout && sameProtocols(s.protocols, other.protocols)
}

func newManaged(c *Coordinator, g *group) *managed {
	return &managed{
		group: g, coordinator: c, assignor: uniformAssignor, offers: map[string]int{},
		seats: map[string]*seat{}, static: map[string]*seat{}, holders: map[partitionID]*seat{}, patterns: map[string]*pattern{},
	}
}

func (g *managed) state() State {
	switch {
	case len(g.seats) == 0:
		return Empty
	case g.stale:
		return Assigning
	case g.unsettled > 0:
		return Reconciling
	}
	return Stable
}

func (g *managed) sortedSeats() []*seat {
	return slices.SortedFunc(maps.Values(g.seats), func(a, b *seat) int { return cmp.Compare(a.MemberID, b.MemberID) })
}

// start takes up a recovered or upgraded group. Its members' targets begin as what they hold, so a settled group stays as it was.
func (g *managed) start() {
	g.targetEpoch = g.epoch
	for _, s := range g.sortedSeats() {
		s.target = s.assigned
		g.publish(s)
		g.renewSession(s)
		g.awaitRevocation(s)
	}
	g.invalidate()
}

// halt leaves the group with no timer running.
func (g *managed) halt() {
	g.assigning.stop()
	for _, s := range g.seats {
		s.halt()
	}
}

func (s *seat) halt() {
	s.session.stop()
	s.revocation.stop()
	s.syncing.stop()
}

// publish shows the member to those who ask who reads a topic. It owns a partition until it has given it up.
func (g *managed) publish(s *seat) {
	c := g.coordinator
	who := &consumer{
		memberID: s.MemberID, clientID: s.clientID, host: s.host, login: s.login,
		subscribed: g.subscriptionOf(s.wishes), owned: map[string][]int32{},
	}
	for _, p := range slices.Concat(s.assigned, s.revoking) {
		if name, exists := c.topicNames[p.topic]; exists {
			who.owned[name] = append(who.owned[name], p.number)
		}
	}
	if s.consumer != nil {
		if s.consumer.equal(who) {
			return
		}
		c.removeConsumer(g.group, s.consumer)
	}
	s.consumer = who
	c.addConsumer(g.group, who)
}

// tally keeps the count of unsettled members true after s has changed.
func (g *managed) tally(s *seat) {
	was := s.unsettled
	s.unsettled = g.seats[s.MemberID] == s &&
		(s.unsynced || s.epoch != g.targetEpoch || len(s.revoking) > 0 || !slices.Equal(s.assigned, s.target))
	switch {
	case s.unsettled && !was:
		g.unsettled++
	case was && !s.unsettled:
		g.unsettled--
	}
}

func (g *managed) renewSession(s *seat) {
	timeout := cmp.Or(s.sessionTimeout, g.coordinator.timingOf(g.id).SessionTimeout)
	g.coordinator.setAlarm(&s.session, timeout, func() { g.remove(s, "its session timed out") })
}

func (g *managed) awaitRevocation(s *seat) {
	if len(s.revoking) == 0 {
		s.revocation.stop()
		return
	}
	g.coordinator.setAlarm(&s.revocation, s.rebalanceTimeout, func() {
		g.remove(s, "it did not give up its partitions within the rebalance timeout")
	})
}

func (g *managed) remove(s *seat, reason string) {
	g.log("member removed", "member", s.MemberID, "reason", reason)
	g.vacate(s)
	g.nextEpoch()
	g.invalidate()
}

func (g *managed) log(message string, attributes ...any) {
	g.coordinator.options.Logger.Info(message, append([]any{"group", g.id, "epoch", g.epoch}, attributes...)...)
}
