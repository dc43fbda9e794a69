package group

import (
	"slices"
	"time"
)

// minAbsenteeWait keeps a group whose members set no rebalance timeout from looking for them without pause.
const minAbsenteeWait = time.Second

// rebalance starts a rebalance, or moves along the one that is under way.
func (g *classic) rebalance(reason string) {
	if g.state == PreparingRebalance {
		g.completeJoinIfReady()
		return
	}
	g.log("group is rebalancing", "reason", reason)
	if g.state == CompletingRebalance {
		g.answerSyncs(func(*member) SyncResult { return refuseSync(errRebalancing) })
	}
	g.delaying = g.state == Empty
	g.state = PreparingRebalance
	if g.delaying {
		delay := g.coordinator.options.InitialDelay
		g.delay(delay, g.rebalanceTimeout()-delay)
		return
	}
	g.coordinator.setAlarm(&g.phase, g.rebalanceTimeout(), g.completeJoin)
	g.completeJoinIfReady()
}

// delay lets members that start together share the first generation: it goes on while they arrive and time remains.
func (g *classic) delay(stretch, remaining time.Duration) {
	g.newcomer = false
	g.coordinator.setAlarm(&g.phase, stretch, func() {
		if g.newcomer && remaining > 0 {
			g.delay(min(g.coordinator.options.InitialDelay, remaining), remaining-stretch)
			return
		}
		g.completeJoin()
	})
}

func (g *classic) rebalanceTimeout() time.Duration {
	var longest time.Duration
	for _, m := range g.members {
		longest = max(longest, m.RebalanceTimeout)
	}
	return longest
}

func (g *classic) allJoined() bool {
	return g.state == PreparingRebalance && g.joining == len(g.members) && len(g.invited) == 0
}

func (g *classic) completeJoinIfReady() {
	if g.allJoined() && !g.delaying {
		g.completeJoin()
	}
}

// completeJoin begins the next generation. A static member keeps its place in it even if it has not joined.
func (g *classic) completeJoin() {
	g.phase.stop()
	g.delaying = false
	for _, m := range g.sortedMembers() {
		if m.join == nil && m.InstanceID == "" {
			g.remove(m, "it did not join within the rebalance timeout")
		}
	}
	switch {
	case len(g.members) == 0:
		g.generation++
		g.protocol, g.leader = "", ""
		g.settle(nil)
	case g.joining == 0:
		// Only absent static members are left, and none can lead until one returns.
		g.coordinator.setAlarm(&g.phase, max(g.rebalanceTimeout(), minAbsenteeWait), g.completeJoin)
	default:
		g.announceGeneration()
	}
}

func (g *classic) announceGeneration() {
	members := g.sortedMembers()
	if leader := g.members[g.leader]; leader == nil || leader.join == nil {
		g.leader = members[slices.IndexFunc(members, func(m *member) bool { return m.join != nil })].MemberID
	}
	g.generation++
	g.protocol = g.electProtocol()
	g.state = CompletingRebalance
	g.unsynced = len(members)
	for _, m := range members {
		m.fresh, m.unsynced = false, true
		g.answerJoin(m, g.joinResult(m))
		g.renewSession(m)
	}
	g.coordinator.setAlarm(&g.phase, g.rebalanceTimeout(), g.expireUnsynced)
}

// electProtocol has each member vote for its favourite among the protocols that all offer. The leader breaks a tie.
func (g *classic) electProtocol() string {
	votes := map[string]int{}
	for _, m := range g.members {
		votes[m.Protocols[slices.IndexFunc(m.Protocols, g.offeredByAll)].Name]++
	}
	return slices.MaxFunc(g.members[g.leader].Protocols, func(a, b Protocol) int { return votes[a.Name] - votes[b.Name] }).Name
}
