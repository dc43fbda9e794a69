package group

// Each thing that clients make the coordinator keep has a weight, which is about the memory that it takes. A group sums
// those of its own, and the coordinator those of all groups.

import (
	"regexp/syntax"

	"weir/core/catalog"
)

// What each takes beyond its text, in structures, tables and timers.
const (
	groupBytes      = 1 << 10
	memberBytes     = 1 << 10
	readingBytes    = 1 << 10
	invitationBytes = 384
	offsetBytes     = 128
	mentionBytes    = 96  // a topic or a protocol that a member names
	heldBytes       = 192 // a partition that the coordinator has assigned
	stepBytes       = 128 // a step of a compiled pattern
)

func (g *group) charge(bytes int) {
	g.weight += bytes
	*g.total += bytes
}

func weighSettings(groupID string, values catalog.Values) int {
	if len(values) == 0 {
		return 0
	}
	return groupBytes + len(groupID)
}

func (r *reading) weight() int {
	if len(r.offsets)+len(r.consumers) == 0 {
		return 0
	}
	return readingBytes + len(r.topic) + offsetBytes*len(r.offsets) + r.metadataBytes
}

// textBytes is also the least that a member adds to the entry of its generation.
func (p Profile) textBytes() int {
	bytes := len(p.MemberID) + len(p.InstanceID) + len(p.ClientID) + len(p.Host)
	for _, protocol := range p.Protocols {
		bytes += len(protocol.Name) + len(protocol.Metadata)
	}
	return bytes
}

func (p Profile) weight() int { return memberBytes + mentionBytes*len(p.Protocols) + p.textBytes() }

func (s standing) weight() int {
	profile := Profile{Identity: s.Identity, ClientID: s.clientID, Host: s.host, Protocols: s.protocols}
	return profile.weight() + len(s.rack) + len(s.pattern) + weighNames(s.topics) + heldBytes*(len(s.assigned)+len(s.revoking))
}

func weighNames(topics []string) int {
	bytes := mentionBytes * len(topics)
	for _, topic := range topics {
		bytes += len(topic)
	}
	return bytes
}

func (who *consumer) weight() int {
	if who == nil {
		return 0
	}
	bytes := weighNames(who.subscribed)
	for topic, partitions := range who.owned {
		bytes += 2*mentionBytes + len(topic) + 8*len(partitions)
	}
	return bytes
}

// stepsOf returns about how long a program an expression compiles to, which repetition makes far longer than its text.
func stepsOf(e *syntax.Regexp) int {
	steps := 1 + len(e.Rune)
	if e.Op == syntax.OpCharClass {
		steps = 1 + len(e.Rune)/16
	}
	for _, part := range e.Sub {
		steps += stepsOf(part)
	}
	if e.Op == syntax.OpRepeat {
		steps *= max(e.Min, e.Max, 1)
	}
	return steps
}
