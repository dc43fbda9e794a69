package group

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/catalog"
)

func encodeEpoch(groupID string, epoch int32, millis int64) []byte {
	return kbin.AppendVarlong(kbin.AppendVarint(appendBytes([]byte{kindEpoch}, groupID), epoch), millis)
}

func (g *managed) nextEpoch() {
	g.coordinator.write(encodeEpoch(g.id, g.epoch+1, g.coordinator.nowMillis()))
}

// applyEpoch sets a group's epoch, and puts the group under the consumer protocol if it is not.
//
//	kindEpoch | "group" | epoch | Unix ms
func (c *Coordinator) applyEpoch(d *decoder) error {
	groupID, epoch, millis := d.text(), d.Varint(), d.Varlong()
	if err := d.finish(); err != nil {
		return err
	}
	g := c.ensureManaged(groupID)
	g.epoch, g.epochMillis = epoch, millis
	return nil
}

func (c *Coordinator) ensureManaged(id string) *managed {
	g := c.ensureGroup(id)
	if g.managed == nil {
		g.classic.halt()
		for _, m := range g.classic.members {
			g.classic.unenrol(m)
		}
		g.charge(-len(g.classic.settled))
		g.classic, g.managed = newClassic(c, g), newManaged(c, g)
	}
	return g.managed
}

// dropManaged leaves a group under the classic protocol.
func (c *Coordinator) dropManaged(g *group) {
	if g.managed == nil {
		return
	}
	g.managed.halt()
	for _, s := range g.managed.seats {
		g.managed.unseat(s)
	}
	g.managed.dropUnusedPatterns()
	g.managed = nil
}

// store makes a member's standing durable, and returns its seat.
func (g *managed) store(next standing) *seat {
	g.coordinator.write(encodeSeat(g.id, next))
	s := g.seats[next.MemberID]
	s.written, g.movedAt = g.coordinator.lastWrite, g.coordinator.options.Clock.Now()
	return s
}

func encodeSeat(groupID string, s standing) []byte {
	entry := appendTexts([]byte{kindSeat}, groupID, s.MemberID, s.InstanceID, s.clientID, s.host, s.rack, s.pattern, s.assignor)
	entry = appendTexts(appendCount(appendLogin(entry, s.login), len(s.topics)), s.topics...)
	entry = kbin.AppendVarlong(entry, s.rebalanceTimeout.Milliseconds())
	entry = appendProtocols(kbin.AppendVarlong(entry, s.sessionTimeout.Milliseconds()), s.protocols)
	entry = kbin.AppendVarint(kbin.AppendVarint(entry, s.epoch), s.previousEpoch)
	for _, set := range []partitionSet{s.assigned, s.revoking} {
		topics := set.byTopic(nil)
		entry = appendCount(entry, len(topics))
		for _, t := range topics {
			entry = appendCount(append(entry, t.ID[:]...), len(t.Partitions))
			for _, number := range t.Partitions {
				entry = kbin.AppendVarint(kbin.AppendVarint(entry, number), s.since[partitionID{t.ID, number}])
			}
		}
	}
	return entry
}

// applySeat adds a member to a group, or replaces its standing.
//
//	kindSeat | "group" | "id" | "instance id" | "client id" | "host" | "rack" | "pattern" | "assignor" | login | ["topic"] |
//	           rebalance timeout ms | session timeout ms | ["protocol" | "metadata"] | epoch | previous epoch | assigned | revoking
//	assigned, revoking: [16 bytes of topic id | [partition | epoch since which it is held]]
func (c *Coordinator) applySeat(d *decoder) error {
	groupID, next := d.text(), standing{since: map[partitionID]int32{}}
	next.MemberID, next.InstanceID, next.clientID, next.host, next.rack = d.text(), d.text(), d.text(), d.text(), d.text()
	next.pattern, next.assignor, next.login, next.topics = d.text(), d.text(), decodeLogin(d), decodeList(d, d.text)
	next.rebalanceTimeout = time.Duration(d.Varlong()) * time.Millisecond
	next.sessionTimeout, next.protocols = time.Duration(d.Varlong())*time.Millisecond, decodeProtocols(d)
	next.epoch, next.previousEpoch = d.Varint(), d.Varint()
	next.assigned, next.revoking = decodeHeld(d, next.since), decodeHeld(d, next.since)
	if err := d.finish(); err != nil {
		return err
	}
	c.ensureManaged(groupID).install(next)
	return nil
}

func decodeHeld(d *decoder, since map[partitionID]int32) partitionSet {
	return slices.Concat(decodeList(d, func() partitionSet {
		topic := catalog.TopicID(d.Uuid())
		return decodeList(d, func() partitionID {
			p := partitionID{topic, d.Varint()}
			since[p] = d.Varint()
			return p
		})
	})...)
}

func (g *managed) install(next standing) {
	s := g.seats[next.MemberID]
	if s == nil {
		s = &seat{written: nothingWritten{}}
		g.seats[next.MemberID] = s
	}
	g.release(s)
	s.standing, s.charged = next, next.weight()
	g.charge(s.charged)
	if s.InstanceID != "" {
		g.static[s.InstanceID] = s
	}
	for p := range s.since {
		g.holders[p] = s
	}
	g.countGuest(s, 1)
	g.tally(s)
	if g.coordinator.started { // until then the topics are not known
		g.publish(s)
	}
}

func (g *managed) release(s *seat) {
	g.charge(-s.charged)
	delete(g.static, s.InstanceID)
	for p := range s.since {
		delete(g.holders, p)
	}
	g.countGuest(s, -1)
}

func (g *managed) countGuest(s *seat, change int) {
	if s.isGuest() {
		g.guests += change
	}
	countOffers(g.offers, s.protocols, change)
}

func (g *managed) vacate(s *seat) {
	g.coordinator.write(appendTexts([]byte{kindVacancy}, g.id, s.MemberID))
}

// applyVacancy takes a member out of a group.
//
//	kindVacancy | "group" | "member id"
func (c *Coordinator) applyVacancy(d *decoder) error {
	groupID, memberID := d.text(), d.text()
	if err := d.finish(); err != nil {
		return err
	}
	if g := c.ensureManaged(groupID); g.seats[memberID] != nil {
		g.unseat(g.seats[memberID])
	}
	return nil
}

func (g *managed) unseat(s *seat) {
	s.halt()
	g.release(s)
	delete(g.seats, s.MemberID)
	g.tally(s)
	if s.consumer != nil {
		g.coordinator.removeConsumer(g.group, s.consumer)
	}
}

func (g *managed) appendSnapshot(snapshot []byte) []byte {
	snapshot = appendBytes(snapshot, encodeEpoch(g.id, g.epoch, g.epochMillis))
	for _, s := range g.sortedSeats() {
		snapshot = appendBytes(snapshot, encodeSeat(g.id, s.standing))
	}
	return snapshot
}
