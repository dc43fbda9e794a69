package group

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	uniformAssignor = "uniform"
	rangeAssignor   = "range"
)

// An assignor shares out topics among seats, which are sorted by id. It returns the partitions of each, in any order.
type assignor func(seats []*seat, topics []demand) [][]partitionID

var assignors = map[string]assignor{uniformAssignor: assignUniformly, rangeAssignor: assignRanges}

// demand is a topic with the indexes of the seats that subscribe to it, in rising order.
type demand struct {
	topicShape
	subscribers []int
}

// invalidate calls for new targets. Changes that come within the assignment interval share one computation, so that
// the work of many members arriving together does not grow with the square of their number.
func (g *managed) invalidate() {
	g.stale, g.movedAt = true, g.coordinator.options.Clock.Now()
	g.coordinator.setAlarm(&g.assigning, g.untilAssignment(), g.assign)
}

func (g *managed) untilAssignment() time.Duration {
	if len(g.seats) <= 1 {
		return 0
	}
	due := g.assignedAt.Add(g.coordinator.timingOf(g.id).AssignmentInterval)
	return max(due.Sub(g.coordinator.options.Clock.Now()), 0)
}

func (g *managed) assignIfDue() {
	if g.stale && g.untilAssignment() == 0 {
		g.assign()
	}
}

// assign computes every member's target.
func (g *managed) assign() {
	g.assigning.stop()
	g.dropUnusedPatterns()
	seats := g.sortedSeats()
	if g.topicsChanged {
		for _, s := range seats {
			g.publish(s)
		}
	}
	g.assignor = electAssignor(seats)
	moved := false
	for i, partitions := range assignors[g.assignor](seats, g.demands(seats)) {
		target := setOf(partitions)
		moved = moved || !slices.Equal(target, seats[i].target)
		seats[i].target = target
	}
	if moved && g.epoch == g.targetEpoch {
		g.nextEpoch()
	}
	if g.epoch != g.targetEpoch {
		g.log("group has new assignments", "members", len(seats), "assignor", g.assignor)
	}
	g.targetEpoch, g.stale, g.topicsChanged = g.epoch, false, false
	g.assignedAt = g.coordinator.options.Clock.Now()
	for _, s := range seats {
		g.tally(s)
	}
}

// electAssignor returns the one that most members ask for.
func electAssignor(seats []*seat) string {
	votes := map[string]int{}
	for _, s := range seats {
		votes[s.assignor]++
	}
	if votes[rangeAssignor] > votes[uniformAssignor] {
		return rangeAssignor
	}
	return uniformAssignor
}

// demands returns the topics that exist and have subscribers, sorted by name.
func (g *managed) demands(seats []*seat) []demand {
	subscribers := map[string][]int{}
	for i, s := range seats {
		for _, topic := range s.consumer.subscribed {
			subscribers[topic] = append(subscribers[topic], i)
		}
	}
	var demands []demand
	for _, topic := range slices.Sorted(maps.Keys(subscribers)) {
		if shape, exists := g.coordinator.topics[topic]; exists {
			demands = append(demands, demand{shape, subscribers[topic]})
		}
	}
	return demands
}

// assignRanges gives each subscriber a run of each topic, so that topics of one size are read side by side. Static
// members come first, by instance id, so that a restart moves nothing.
func assignRanges(seats []*seat, topics []demand) [][]partitionID {
	dynamic := func(s *seat) int { return 1 - min(len(s.InstanceID), 1) }
	shares := make([][]partitionID, len(seats))
	for _, t := range topics {
		slices.SortStableFunc(t.subscribers, func(a, b int) int {
			return cmp.Or(dynamic(seats[a])-dynamic(seats[b]), cmp.Compare(seats[a].InstanceID, seats[b].InstanceID))
		})
		var number int32
		for rank, i := range t.subscribers {
			remaining := int64(len(t.subscribers) - rank)
			for range (int64(t.partitions-number) + remaining - 1) / remaining {
				shares[i] = append(shares[i], partitionID{t.id, number})
				number++
			}
		}
	}
	return shares
}
