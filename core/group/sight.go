package group

import "time"

// Sight says which topics a member may know of. The zero Sight sees them all.
type Sight struct {
	// Revision differs when the rules behind Sees have changed.
	Revision int64
	Sees     func(topic string) bool
}

func (s Sight) sees(topic string) bool { return s.Sees == nil || s.Sees(topic) }

// lookWith has the group's patterns match only what a member sees: the latest to join with a pattern, or the first to
// be heard from after the rules have changed. As on Kafka, a group's members are expected to have the same rights.
func (g *managed) lookWith(sight Sight, joining bool) {
	if sight.Sees == nil || !joining && sight.Revision == g.sight.Revision {
		return
	}
	if sight.Revision != g.sight.Revision {
		// The targets may have what is hidden, as after a restart, so they cannot wait for the assignment interval.
		g.assignedAt = time.Time{}
	}
	g.sight = sight
	for _, p := range g.patterns {
		p.current = false
	}
	if len(g.patterns) > 0 {
		g.topicsChanged = true
		g.invalidate()
	}
}
