package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// upgrade puts a classic group under the consumer protocol. Its members become guests, and keep what they hold.
func (g *classic) upgrade() error {
	c := g.coordinator
	members := slices.DeleteFunc(g.sortedMembers(), func(m *member) bool { return m.fresh })
	guests, err := g.asGuests(members)
	if err != nil {
		return err
	}
	entries := [][]byte{encodeEpoch(g.id, g.generation+1, c.nowMillis())}
	for _, guest := range guests {
		entries = append(entries, encodeSeat(g.id, guest))
	}
	for _, m := range g.sortedMembers() {
		g.dismiss(m, errRebalancing)
	}
	if len(guests) > 0 {
		g.log("group changes to the consumer protocol", "members", len(guests))
	}
	c.write(encodeTogether(entries))
	g.managed.start()
	for _, s := range g.managed.seats {
		s.written = c.lastWrite
	}
	return nil
}

func (g *classic) asGuests(members []*member) ([]standing, error) {
	refusal := fault.New(kerr.GroupIDNotFound,
		"group %q has members whose assignments only their own assignor can read: stop them all before you change its protocol", g.id)
	if g.hidesTopics() {
		return nil, refusal
	}
	taken := map[partitionID]bool{}
	take := func(p partitionID) bool {
		was := taken[p]
		taken[p] = true
		return !was
	}
	guests, claims := make([]standing, len(members)), make([]partitionSet, len(members))
	for i, m := range members {
		var err error
		guests[i], claims[i], err = g.coordinator.withProfile(standing{Identity: m.Identity, epoch: g.generation}, m.Profile, m.metadata(g.protocol))
		if err != nil || needsOwnAssignor(g.protocol, m.assignment) {
			return nil, refusal
		}
		guests[i].assigned, _ = g.coordinator.identify(m.consumer.owned).split(take)
	}
	for i := range guests { // a cooperative member may still be giving up what its last assignment left out
		guests[i].revoking, _ = claims[i].split(take)
	}
	return guests, g.coordinator.roomFor(heldBytes * len(taken))
}

// needsOwnAssignor reports whether an assignment tells its member more than its partitions. What the stock assignors
// of librdkafka and sarama add only repeats those.
func needsOwnAssignor(protocol string, encoded []byte) bool {
	var assignment kmsg.ConsumerMemberAssignment
	stock := slices.Contains([]string{"range", "roundrobin", "sticky", "cooperative-sticky"}, protocol)
	return !stock && assignment.ReadFrom(encoded) == nil && len(assignment.UserData) > 0
}

// downgrade puts a stable group of guests back under the classic protocol, and has them choose a leader.
func (g *managed) downgrade() {
	next, seats := g.classic, g.sortedSeats()
	next.protocolType, next.generation, next.leader = consumerProtocolType, g.epoch, seats[0].MemberID
	for _, s := range seats {
		next.enrol(&member{assignment: g.coordinator.classicAssignment(s.assigned), Profile: Profile{
			Identity: s.Identity, ClientID: s.clientID, Host: s.host, Login: s.login,
			SessionTimeout: s.sessionTimeout, RebalanceTimeout: s.rebalanceTimeout, Protocols: s.protocols,
		}})
	}
	next.protocol = next.electProtocol()
	next.settle(func(m *member) []byte { return m.assignment })
	for _, m := range next.sortedMembers() {
		next.renewSession(m)
	}
	next.rebalance("its last member under the consumer protocol has left")
}

func encodeTogether(entries [][]byte) []byte {
	together := appendCount([]byte{kindTogether}, len(entries))
	for _, entry := range entries {
		together = appendBytes(together, entry)
	}
	return together
}

// applyTogether applies entries that a crash must not part.
//
//	kindTogether | ["entry"]
func (c *Coordinator) applyTogether(d *decoder) error {
	entries := decodeList(d, d.bytes)
	err := d.finish()
	for i := 0; i < len(entries) && err == nil; i++ {
		err = c.Apply(entries[i])
	}
	return err
}
