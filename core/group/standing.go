package group

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Standing is a group with all that ties it to topics.
type Standing struct {
	Description
	// Epoch rises with each rebalance.
	Epoch  int32
	Topics []TopicStanding
}

// TopicStanding is a group on one topic. Both maps are by partition, and Owners has member ids.
type TopicStanding struct {
	Topic     string
	Consumers int
	Commits   map[int32]int64
	Owners    map[int32]string
}

// Standing returns a group with its topics sorted by name.
func (c *Coordinator) Standing(id string) (Standing, error) {
	description, err := c.Describe(id)
	if err != nil {
		return Standing{}, err
	}
	c.Lock()
	defer c.Unlock()
	g := c.groups[id]
	if g == nil {
		return Standing{}, errNoGroup(kerr.GroupIDNotFound, id)
	}
	standing := Standing{Description: description, Epoch: g.classic.generation}
	if g.managed != nil {
		standing.Epoch = g.managed.epoch
	}
	for _, topic := range slices.Sorted(maps.Keys(g.readings)) {
		standing.Topics = append(standing.Topics, g.readings[topic].standing())
	}
	return standing, nil
}

func (r *reading) standing() TopicStanding {
	s := TopicStanding{Topic: r.topic, Consumers: len(r.consumers), Commits: make(map[int32]int64, len(r.offsets)), Owners: map[int32]string{}}
	for partition, stored := range r.offsets {
		s.Commits[partition] = stored.Offset
	}
	for id, who := range r.consumers {
		for _, partition := range who.owned[r.topic] {
			s.Owners[partition] = id
		}
	}
	return s
}

// HasClient reports whether a group has a member that reads a topic and goes by a client id.
func (c *Coordinator) HasClient(id, clientID string) bool {
	c.Lock()
	defer c.Unlock()
	if c.groups[id] == nil {
		return false
	}
	for _, r := range c.groups[id].readings {
		for _, who := range r.consumers {
			if who.clientID == clientID {
				return true
			}
		}
	}
	return false
}
