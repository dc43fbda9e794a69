package group

import "weir/core/journal"

// Leave removes members, and returns an error or nil for each. A static member may be named by its instance id alone.
func (c *Coordinator) Leave(groupID string, leavers []Identity) ([]error, journal.Commit, error) {
	c.Lock()
	defer c.unlockAndReport()
	if err := c.admit(groupID); err != nil {
		return nil, nil, err
	}
	g := c.groups[groupID]
	errs := make([]error, len(leavers))
	anyLeft := false
	for i, who := range leavers {
		switch {
		case g == nil:
			errs[i] = errUnknownMember
		case g.managed != nil:
			errs[i] = g.managed.dismiss(who)
		default:
			errs[i] = g.classic.leave(who)
		}
		anyLeft = anyLeft || errs[i] == nil
	}
	if anyLeft && g.classic.state != Empty {
		g.classic.rebalance("a member left")
	}
	return errs, c.lastWrite, nil
}

func (g *classic) leave(who Identity) error {
	if g.uninvite(who.MemberID) {
		return nil
	}
	if static := g.static[who.InstanceID]; static != nil && who.MemberID == "" {
		who = static.Identity
	}
	m, err := g.findMember(who)
	if err == nil {
		g.remove(m, "it left")
	}
	return err
}
