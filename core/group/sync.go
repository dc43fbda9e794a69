package group

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// SyncRequest asks for a member's assignment. The leader's carries everyone's.
type SyncRequest struct {
	Caller
	ProtocolType, Protocol *string           // checked if given
	Assignments            map[string][]byte // by member id
}

// SyncResult answers a sync. Assignment must not be changed.
type SyncResult struct {
	Err                    error
	ProtocolType, Protocol string
	Assignment             []byte
	Commit                 journal.Commit
}

func refuseSync(cause error) SyncResult { return SyncResult{Err: cause, Commit: nothingWritten{}} }

// Sync returns a channel that gets one result, which nobody is obliged to receive. It keeps no slice of the request.
func (c *Coordinator) Sync(request SyncRequest) <-chan SyncResult {
	answer := make(chan SyncResult, 1)
	c.Lock()
	defer c.unlockAndReport()
	if host := c.hostOfGuests(request.Group); host != nil {
		answer <- host.syncGuest(request)
		return answer
	}
	g, m, err := c.findCaller(request.Caller)
	if err == nil {
		err = g.sync(m, request, answer)
	}
	if err != nil {
		answer <- refuseSync(err)
	}
	return answer
}

func (g *classic) sync(m *member, request SyncRequest, answer chan<- SyncResult) error {
	if contradicts(request.ProtocolType, g.protocolType) || contradicts(request.Protocol, g.protocol) {
		return fault.New(kerr.InconsistentGroupProtocol, "the group uses protocol %q of type %q", g.protocol, g.protocolType)
	}
	if g.state == PreparingRebalance {
		return errRebalancing
	}
	if g.state != Stable && m.MemberID == g.leader {
		if err := g.roomForAssignments(request.Assignments); err != nil {
			return err
		}
	}
	g.markSynced(m)
	if g.unsynced == 0 {
		g.phase.stop()
	}
	if g.state == Stable {
		answer <- g.syncResult(m)
		return nil
	}
	m.answerSync(refuseSync(errRebalancing))
	m.sync = answer
	if m.MemberID == g.leader {
		g.settle(func(m *member) []byte { return request.Assignments[m.MemberID] })
		g.log("group is stable", "members", len(g.members), "protocol", g.protocol)
		g.answerSyncs(g.syncResult)
	}
	return nil
}

func contradicts(claim *string, actual string) bool {
	return claim != nil && actual != "" && *claim != actual
}

func (g *classic) syncResult(m *member) SyncResult {
	return SyncResult{ProtocolType: g.protocolType, Protocol: g.protocol, Assignment: m.assignment, Commit: g.coordinator.lastWrite}
}

func (m *member) answerSync(result SyncResult) {
	if m.sync != nil {
		m.sync <- result
		m.sync = nil
	}
}

// answerSyncs answers the members that are waiting. They could not heartbeat meanwhile, so their sessions start anew.
func (g *classic) answerSyncs(result func(*member) SyncResult) {
	for _, m := range g.sortedMembers() {
		if m.sync != nil {
			m.answerSync(result(m))
			g.renewSession(m)
		}
	}
}

func (g *classic) markSynced(m *member) {
	if m.unsynced {
		m.unsynced = false
		g.unsynced--
	}
}

func (g *classic) expireUnsynced() {
	for _, m := range g.sortedMembers() {
		if m.unsynced {
			g.remove(m, "it did not sync within the rebalance timeout")
		}
	}
	g.rebalance("a member did not sync")
}
