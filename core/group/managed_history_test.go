package group

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"pgregory.net/rapid"
)

// crowd plays random steps with members of both protocols in the group "g".
type crowd struct {
	history
	clients [4]*client
	joined  int
}

// beatOrForget has a client send a heartbeat, or first puts a new one in its place.
func (c *crowd) beatOrForget(s step) {
	if c.clients[s.Member] == nil {
		c.joined++
		c.clients[s.Member] = newClient(fmt.Sprint("m", c.joined), "t")
		c.clients[s.Member].request.InstanceID = []string{"", "", "x", "y"}[s.Member]
	}
	if c.beat(c.clients[s.Member]) != nil || c.clients[s.Member].last.Epoch < 0 {
		c.clients[s.Member] = nil
	}
}

// playGuest moves one of the members that speak the classic protocol along.
func (c *crowd) playGuest(s step) {
	described, _ := c.DescribeConsumers("g")
	guests := slices.DeleteFunc(described.Members, func(m ConsumerMember) bool { return !m.Classic })
	if s.Member >= len(guests) {
		c.joins = append(c.joins, c.Join(joinAs(Identity{InstanceID: []string{"", "x"}[s.Group]})))
		return
	}
	caller := Caller{"g", guests[s.Member].Identity, guests[s.Member].Epoch}
	if errors.Is(c.Heartbeat(caller), kerr.RebalanceInProgress) {
		c.joins = append(c.joins, c.Join(joinAs(caller.Identity)))
	} else {
		c.syncs = append(c.syncs, c.Sync(SyncRequest{Caller: caller}))
	}
}

func (c *crowd) play(s step) {
	m, topic := c.clients[s.Member], []string{"t", "u"}[s.Group]
	switch {
	case s.Kind == 0:
		c.clock.Advance(time.Duration(s.Choice*s.Choice) * 400 * time.Millisecond)
	case s.Kind == 1 && s.Choice == 0:
		c.DropTopic(topic)
	case s.Kind == 1:
		c.setTopic(topic, c.topics[topic].partitions+int32(s.Choice))
	case s.Kind == 2:
		c.playGuest(s)
	case s.Kind == 3 && m != nil:
		m.request.Pattern, m.request.Assignor = new([]string{"", "u", ".*"}[s.Choice%3]), new([]string{uniformAssignor, rangeAssignor}[s.Group])
	case s.Kind == 4 && m != nil:
		m.request.Generation = int32(-1 - s.Member/3)
		c.beatOrForget(s)
	case s.Kind == 5 && m != nil:
		_, _ = c.Beat(m.request) // the answer is lost
	default:
		c.beatOrForget(s)
	}
	c.expectNoPartitionHeldTwice()
}

// expectNoPartitionHeldTwice looks at what the clients believe, for as long as they are members.
func (c *crowd) expectNoPartitionHeldTwice() {
	described, _ := c.DescribeConsumers("g")
	var held partitionSet
	for _, member := range described.Members {
		holds := flatten(member.Assigned)
		for _, m := range c.clients {
			if m != nil && m.request.MemberID == member.MemberID {
				holds = setOf(append(holds, flatten(m.request.Owned)...))
			}
		}
		if holds.overlaps(held) {
			c.t.Fatalf("%s holds %v, and others hold %v", member.MemberID, holds, held)
		}
		held = setOf(append(held, holds...))
	}
}

func TestAnyManagedHistoryIsSafeAndRecovers(t *testing.T) {
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{
			rapid.SampledFrom([]int{6, 2, 0, 6, 4, 1, 6, 2, 3, 5}).Draw(t, "kind"), rapid.IntRange(0, 1).Draw(t, "topic"),
			rapid.IntRange(0, 3).Draw(t, "member"), rapid.IntRange(0, 5).Draw(t, "choice"),
		}
	}), 40, 150)
	rapid.Check(t, func(t *rapid.T) {
		live, twin := &crowd{history: history{rig: newRig(t)}}, &crowd{history: history{rig: newRig(t)}}
		script := steps.Draw(t, "steps")
		live.expectToRepeatAndRecover(twin.rig, script, len(script)/2, func(s step) { live.play(s); twin.play(s) })
	})
}
