package group

import "time"

// Heartbeat renews a member's session. REBALANCE_IN_PROGRESS tells the member to join again.
func (c *Coordinator) Heartbeat(caller Caller) error {
	c.Lock()
	defer c.unlockAndReport()
	if host := c.hostOfGuests(caller.Group); host != nil {
		return host.heartbeatGuest(caller)
	}
	g, m, err := c.findCaller(caller)
	if err != nil {
		return err
	}
	g.renewSession(m)
	if g.state == PreparingRebalance {
		return errRebalancing
	}
	return nil
}

func (g *classic) renewSession(m *member) { g.expireAfter(m, m.SessionTimeout) }

func (g *classic) expireAfter(m *member, timeout time.Duration) {
	g.coordinator.setAlarm(&m.session, timeout, func() {
		if waiting := m.join != nil || m.sync != nil; waiting && !m.fresh {
			return // its answer will renew the session
		}
		g.remove(m, "its session timed out")
		g.rebalance("a member's session timed out")
	})
}
