package broker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
	"weir/core/group"
	"weir/core/stats"
)

// Reset moves a group's offsets on a topic, to either an offset or a time.
type Reset struct {
	Topic string `json:"topic"`
	// Partitions is empty for all of them.
	Partitions []int32 `json:"partitions,omitempty"`
	// Offset is brought within each partition's bounds, so 0 is its start and a huge one its end.
	Offset *int64 `json:"offset,omitempty"`
	// Time stands for the first record from then on, or for the end if there is none.
	Time   time.Time `json:"time,omitzero"`
	DryRun bool      `json:"dry_run,omitempty"`
}

// MovedOffset is the effect of a Reset on one partition. From is -1 if the group had no commit there.
type MovedOffset struct {
	Partition int32 `json:"partition"`
	From      int64 `json:"from"`
	To        int64 `json:"to"`
	Lag       int64 `json:"lag"`
}

// ResetGroup durably moves the offsets of a group that has no members.
func (b *Broker) ResetGroup(s *Session, id string, reset Reset) ([]MovedOffset, error) {
	if err := s.Authorize(access.ReadGroup, id); err != nil {
		return nil, err
	}
	described, err := b.groups.Describe(id)
	switch {
	case err != nil:
		return nil, err
	case described.State != group.Empty:
		return nil, fault.New(kerr.NonEmptyGroup, "group %.200q has members, which would overwrite the new offsets: stop them first", id)
	case (reset.Offset == nil) == reset.Time.IsZero():
		return nil, fault.New(kerr.InvalidRequest, "a reset takes either an offset or a time")
	}
	moves, err := b.planReset(s, id, reset)
	if err != nil || reset.DryRun {
		return moves, err
	}
	offsets := make([]group.PartitionOffset, len(moves))
	for i, move := range moves {
		offsets[i] = group.PartitionOffset{Partition: move.Partition, Position: group.Position{Offset: move.To, LeaderEpoch: -1}}
	}
	err = b.CommitOffsets(s, group.CommitRequest{
		Caller: group.Caller{Group: id, Generation: -1}, Topics: []group.TopicOffsets{{Topic: reset.Topic, Partitions: offsets}},
	})
	for i := 0; err == nil && i < len(offsets); i++ {
		err = offsets[i].Err
	}
	return moves, err
}

func (b *Broker) planReset(s *Session, id string, reset Reset) ([]MovedOffset, error) {
	t, err := b.topicFor(s, access.ReadTopic, reset.Topic)
	if err != nil {
		return nil, err
	}
	view := t.view.Load()
	if len(reset.Partitions) == 0 {
		for number := range view.Partitions {
			reset.Partitions = append(reset.Partitions, number)
		}
	}
	moves := make([]MovedOffset, len(reset.Partitions))
	for i, number := range reset.Partitions {
		p, err := view.partition(number)
		if err != nil {
			return nil, err
		}
		bounds := p.log.Offsets()
		move := MovedOffset{Partition: number, From: stats.Unknown, To: bounds.Committed}
		if committed, ok := b.groups.Committed(id, reset.Topic, number); ok {
			move.From = committed
		}
		if reset.Offset != nil {
			move.To = min(max(*reset.Offset, bounds.Start), bounds.Committed)
		} else if found, ok, err := p.log.FirstSince(reset.Time.UnixMilli(), bounds.Committed); err != nil {
			return nil, err
		} else if ok {
			move.To = found.Offset
		}
		move.Lag = bounds.Committed - move.To
		moves[i] = move
	}
	return moves, nil
}
