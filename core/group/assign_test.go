package group

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"weir/core/catalog"
)

// drawDemands returns topics that all seats subscribe to, or some of them.
func drawDemands(t *rapid.T, seats int, alike bool) []demand {
	var demands []demand
	for id := range rapid.IntRange(1, 4).Draw(t, "topics") {
		d := demand{topicShape: topicShape{catalog.TopicID{byte(id)}, rapid.Int32Range(1, 12).Draw(t, "partitions")}}
		for i := range seats {
			if alike || i == id%seats || rapid.Bool().Draw(t, "subscribes") {
				d.subscribers = append(d.subscribers, i)
			}
		}
		demands = append(demands, d)
	}
	return demands
}

// retarget runs the uniform assignor, and returns how many partitions changed hands.
func retarget(seats []*seat, demands []demand) (moved int) {
	for i, share := range assignUniformly(seats, demands) {
		_, lost := seats[i].target.split(setOf(share).has)
		seats[i].target, moved = share, moved+len(lost)
	}
	return moved
}

func TestUniformAssignorIsCompleteEvenAndSticky(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seats, alike := make([]*seat, rapid.IntRange(1, 7).Draw(t, "members")), rapid.Bool().Draw(t, "alike")
		for i := range seats {
			seats[i] = &seat{}
		}
		retarget(seats, drawDemands(t, len(seats), false))
		demands := drawDemands(t, len(seats), alike)
		retarget(seats, demands)
		for _, d := range demands {
			for number := range d.partitions {
				expectFairOwner(t, seats, d, partitionID{d.id, number})
			}
		}
		if moved := retarget(seats, demands); moved > 0 {
			t.Fatalf("%d partitions moved with no cause", moved)
		}
		for i := range demands {
			demands[i].subscribers = append(demands[i].subscribers, len(seats))
		}
		newcomer := &seat{}
		if moved := retarget(append(seats, newcomer), demands); alike && moved != len(newcomer.target) {
			t.Fatalf("%d partitions moved to give a newcomer %d", moved, len(newcomer.target))
		}
	})
}

// expectFairOwner checks that one subscriber has a partition, and that no other is two or more short of it.
func expectFairOwner(t *rapid.T, seats []*seat, d demand, p partitionID) {
	has := func(s *seat) bool { return s.target.has(p) }
	owner := slices.IndexFunc(seats, has)
	if !slices.Contains(d.subscribers, owner) || slices.ContainsFunc(seats[owner+1:], has) {
		t.Fatalf("%v does not have one owner among its subscribers", p)
	}
	for _, other := range d.subscribers {
		if len(seats[other].target)+1 < len(seats[owner].target) {
			t.Fatalf("member %d has %v, yet member %d has only %v", owner, seats[owner].target, other, seats[other].target)
		}
	}
}

func TestRangeAssignorKeepsTopicsSideBySide(t *testing.T) {
	r, a, b := newRig(t), newClient("a", "t", "u"), newClient("b", "t", "u")
	a.request.Assignor, b.request.InstanceID = new(rangeAssignor), "static"
	r.setTopic("t", 3)
	r.setTopic("u", 3)
	r.settle([]*client{a, b}, 2, 4)
	for _, topic := range b.request.Owned {
		if !slices.Equal(topic.Partitions, []int32{0, 1}) {
			t.Fatalf("the static member holds %v", b.request.Owned)
		}
	}
}
