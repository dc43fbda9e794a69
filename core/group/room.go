package group

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// roomForGroup refuses an id that would be one more than max.groups allows.
func (c *Coordinator) roomForGroup(id string) error {
	if limit := c.options.Limits.MaxGroups; c.groups[id] == nil && len(c.groups) >= limit {
		return fault.New(kerr.PolicyViolation, "the broker has %d groups, which is its max.groups: delete some, or raise it", limit)
	}
	return nil
}

func (c *Coordinator) roomForMember(members int) error {
	if limit := c.options.Limits.MaxMembers; members >= limit {
		return fault.New(kerr.GroupMaxSizeReached, "the group has %d members, which is the broker's group.max.size", limit)
	}
	return nil
}

func (g *managed) newSeat(who Identity) (*seat, error) {
	if err := g.coordinator.roomForMember(len(g.seats)); err != nil {
		return nil, err
	}
	return &seat{standing: standing{Identity: who}}, nil
}
