package broker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/batch"
	"weir/core/fault"
	"weir/core/group"
	"weir/core/log"
	"weir/core/stats"
)

const (
	// agedPartitions is on how many of a topic's partitions a record is read, to find the age of a group's lag.
	agedPartitions = 16
	// agedBatches is how many markers and aborted batches are passed over in search of it.
	agedBatches = 64
	// LongestWatch bounds how long ExplainGroup watches.
	LongestWatch = 10 * time.Minute
)

// standingOf reads no disk, so it leaves out the lag in seconds.
func (b *Broker) standingOf(id string) (stats.Group, error) {
	standing, err := b.groups.Standing(id)
	if err != nil {
		return stats.Group{}, err
	}
	g := stats.Group{Name: id, Type: standing.Type, State: string(standing.State), Epoch: standing.Epoch, Members: []stats.Member{}, Topics: []stats.Reading{}}
	for _, m := range standing.Members {
		g.Members = append(g.Members, stats.Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.Host})
	}
	if len(g.Members) > 0 {
		g.Polls = b.meters.pollsOf(id, b.clock.Now())
	}
	for _, on := range standing.Topics {
		if t, err := b.topics.named(on.Topic); err == nil { // a member may subscribe to a topic that does not exist
			g.Topics = append(g.Topics, b.readingOf(t, id, on))
		}
	}
	return g, nil
}

func (b *Broker) readingOf(t *topic, id string, on group.TopicStanding) stats.Reading {
	view, meter := t.view.Load(), t.meters.fetchesOf(id)
	r := stats.Reading{Topic: on.Topic, Consumers: on.Consumers, Partitions: make([]stats.Partition, 0, len(view.partitions))}
	if meter != nil {
		r.Fetches = new(meter.Read())
	}
	for i, stored := range view.partitions {
		offsets, number := stored.log.Offsets(), int32(i)
		p := stats.Partition{Partition: number, Start: offsets.Start, End: offsets.Committed, Committed: stats.Unknown, Fetched: stats.Unknown, Member: on.Owners[number]}
		if offset, ok := on.Commits[number]; ok && offset >= 0 {
			p.Committed = offset
		}
		if meter != nil && p.Member != "" {
			p.Fetched = meter.Position(number)
		}
		r.Add(p)
	}
	t.handoffs.mu.Lock()
	since, wasHeld := t.handoffs.since[id]
	t.handoffs.mu.Unlock()
	if wasHeld && on.Consumers > 0 && b.blockerOf(t, id).Generation == since.generation {
		r.HeldSince = since.time
	}
	return r
}

// furthestBehind returns the partitions whose records tell the age of a reading's lag.
func furthestBehind(partitions []stats.Partition) []stats.Partition {
	behind := slices.DeleteFunc(slices.Clone(partitions), func(p stats.Partition) bool { return p.Lag <= 0 })
	slices.SortFunc(behind, func(a, b stats.Partition) int { return cmp.Compare(b.Lag, a.Lag) })
	return slices.Clone(behind[:min(len(behind), agedPartitions)])
}

// age sets the lag in seconds, unless a record cannot be found or read, or has no timestamp.
func (b *Broker) age(r *stats.Reading, scanner *log.Scanner) {
	t, err := b.topics.named(r.Topic)
	if err != nil || r.Lag == nil {
		return
	}
	now := b.nowMillis()
	oldest := now
	for _, behind := range furthestBehind(r.Partitions) {
		p, err := t.view.Load().partition(behind.Partition)
		passed := 0
		if err == nil {
			err = scanner.Scan(p.log, behind.Position(), behind.End, func(unread batch.Batch) (bool, error) {
				if unread.Control() || unread.Count() == 0 || p.aborted(unread) {
					passed++
					return passed < agedBatches, nil
				}
				oldest = min(oldest, unread.MaxTimestamp())
				return false, nil
			})
		}
		if err != nil || oldest < 0 || passed == agedBatches {
			return
		}
	}
	r.LagSeconds = new(float64(now-oldest) / 1000)
}

// GroupStanding returns a group's members, and how far it has come on each partition.
func (b *Broker) GroupStanding(s *Session, id string) (stats.Group, error) {
	if err := s.Authorize(access.DescribeGroup, id); err != nil {
		return stats.Group{}, err
	}
	g, err := b.standingOf(id)
	g.Topics = permitted(s, access.DescribeTopic, g.Topics, func(r stats.Reading) string { return r.Topic })
	var scanner log.Scanner
	for i := range g.Topics {
		b.age(&g.Topics[i], &scanner)
	}
	return g, err
}

// GroupStandings returns every group, sorted by name, with its totals on each topic and no partitions.
func (b *Broker) GroupStandings(s *Session) []stats.Group {
	groups := []stats.Group{}
	for _, summary := range b.ListGroups(s) {
		if g, err := b.GroupStanding(s, summary.ID); err == nil { // or else it has just gone, or is not this session's to see
			for i := range g.Topics {
				g.Topics[i].Partitions = nil
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// ExplainGroup watches a group for a while, and says why it is behind.
func (b *Broker) ExplainGroup(ctx context.Context, s *Session, id string, watch time.Duration) (stats.Explanation, error) {
	if watch <= 0 || watch > LongestWatch {
		return stats.Explanation{}, fault.New(kerr.InvalidRequest, "cannot watch for %v: give a time above 0 and up to %v", watch, LongestWatch)
	}
	began := b.clock.Now()
	before, err := b.GroupStanding(s, id)
	if err != nil {
		return stats.Explanation{}, err
	}
	watched := make(chan struct{})
	defer b.clock.AfterFunc(watch, func() { close(watched) }).Stop()
	select {
	case <-watched:
	case <-ctx.Done():
		return stats.Explanation{}, ctx.Err()
	}
	elapsed := b.clock.Now().Sub(began)
	after, err := b.GroupStanding(s, id)
	return stats.Explain(before, after, elapsed), err
}
