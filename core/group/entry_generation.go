package group

import (
	"bytes"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
)

// settle makes the current generation durable with the given assignments, which leaves the group Stable or Empty.
func (g *classic) settle(assignment func(*member) []byte) {
	entry := appendBytes([]byte{kindGeneration}, g.id)
	entry = kbin.AppendVarint(entry, g.generation)
	entry = kbin.AppendVarlong(entry, g.coordinator.nowMillis())
	entry = appendTexts(entry, g.protocolType, g.protocol, g.leader)
	entry = appendCount(entry, len(g.members))
	for _, m := range g.sortedMembers() {
		entry = appendLogin(appendTexts(entry, m.MemberID, m.InstanceID, m.ClientID, m.Host), m.Login)
		entry = kbin.AppendVarlong(entry, m.SessionTimeout.Milliseconds())
		entry = kbin.AppendVarlong(entry, m.RebalanceTimeout.Milliseconds())
		entry = appendBytes(appendProtocols(entry, m.Protocols), assignment(m))
	}
	g.coordinator.write(entry)
}

func appendProtocols(entry []byte, protocols []Protocol) []byte {
	entry = appendCount(entry, len(protocols))
	for _, protocol := range protocols {
		entry = appendBytes(appendBytes(entry, protocol.Name), protocol.Metadata)
	}
	return entry
}

func decodeProtocols(d *decoder) []Protocol {
	return decodeList(d, func() Protocol { return Protocol{Name: d.text(), Metadata: d.bytes()} })
}

func appendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = appendBytes(dst, text)
	}
	return dst
}

// applyGeneration gives a group the members and assignments of a settled generation, under the classic protocol.
//
//	kindGeneration | "group" | generation | Unix ms | "protocol type" | "protocol" | "leader" | [member]
//	member: "id" | "instance id" | "client id" | "host" | login | session timeout ms | rebalance timeout ms |
//	        ["protocol" | "metadata"] | "assignment"
func (c *Coordinator) applyGeneration(d *decoder, entry []byte) error {
	groupID, generation, millis := d.text(), d.Varint(), d.Varlong()
	protocolType, protocol, leader := d.text(), d.text(), d.text()
	members := decodeList(d, func() *member { return decodeMember(d) })
	if err := d.finish(); err != nil {
		return err
	}
	g := c.ensureGroup(groupID).classic
	c.dropManaged(g.group)
	g.charge(len(entry) - len(g.settled))
	g.settled, g.settledMillis = bytes.Clone(entry), millis
	g.generation, g.protocolType, g.protocol, g.leader = generation, protocolType, protocol, leader
	g.state = Stable
	if len(members) == 0 {
		g.state = Empty
	}
	for i, stored := range members {
		if m := g.members[stored.MemberID]; m != nil { // it keeps its session, and any request that is waiting
			m.assignment, members[i] = stored.assignment, m
			g.unenrol(m)
			m.Profile = stored.Profile
		}
	}
	for _, gone := range g.members {
		g.unenrol(gone)
	}
	for _, m := range members {
		g.enrol(m)
	}
	return nil
}

func decodeMember(d *decoder) *member {
	m := &member{}
	m.MemberID, m.InstanceID, m.ClientID, m.Host = d.text(), d.text(), d.text(), d.text()
	m.Login = decodeLogin(d)
	m.SessionTimeout = time.Duration(d.Varlong()) * time.Millisecond
	m.RebalanceTimeout = time.Duration(d.Varlong()) * time.Millisecond
	m.Protocols = decodeProtocols(d)
	if len(m.Protocols) == 0 {
		d.fail()
	}
	m.assignment = d.bytes()
	return m
}
