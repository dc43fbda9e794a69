package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Position is where to start reading each partition. The zero value is its start.
type Position struct {
	// At most one is set. last counts offsets back from the end.
	offset, last *int64
	time         *time.Time
}

// Parse takes start (or earliest), end (or latest), an offset, -N for the last N offsets, a time or date, or how long ago.
func (p *Position) Parse(text string) error {
	offset, notOffset := strconv.ParseInt(text, 10, 63)
	age, notAge := time.ParseDuration(text)
	moment, notMoment := time.Parse(time.RFC3339, text)
	day, notDay := time.Parse(time.DateOnly, text)
	switch {
	case text == "start" || text == "earliest":
		*p = Position{}
	case text == "end" || text == "latest":
		*p = Position{last: new(int64)}
	case notOffset == nil && offset < 0:
		*p = Position{last: new(-offset)}
	case notOffset == nil:
		*p = Position{offset: &offset}
	case notAge == nil && age > 0:
		*p = Position{time: new(time.Now().Add(-age))}
	case notMoment == nil:
		*p = Position{time: &moment}
	case notDay == nil:
		*p = Position{time: &day}
	default:
		return errors.New("give start, end, an offset, -N for the last N, an age such as 90m, or a time such as 2030-01-31T09:00:00Z")
	}
	return nil
}

// millis stays clear of negative times, which mean other things to a broker.
func (p Position) millis() int64 { return max(0, p.time.UnixMilli()) }

// forGroup is the position for the partitions on which a group has no commit.
func (p Position) forGroup() (kgo.Offset, error) {
	switch {
	case p.offset != nil:
		return kgo.Offset{}, Fail(ExitUsage, "a group cannot start from an offset: leave out --group, or move it with `weir group reset`")
	case p.last != nil:
		return kgo.NewOffset().AtEnd().Relative(-*p.last), nil
	case p.time != nil:
		return kgo.NewOffset().AfterMilli(p.millis()), nil
	}
	return kgo.NewOffset().AtStart(), nil
}

// offsetRange is the offsets from first up to end.
type offsetRange struct{ first, end int64 }

// ranges returns what each partition holds from the position on. An offset outside a partition means its nearer end.
func (p Position) ranges(ctx context.Context, admin *kadm.Client, topic string, uncommitted bool) (map[int32]offsetRange, error) {
	listEnds := admin.ListCommittedOffsets
	if uncommitted {
		listEnds = admin.ListEndOffsets
	}
	starts, err := admin.ListStartOffsets(ctx, topic)
	if p.time != nil {
		starts, err = admin.ListOffsetsAfterMilli(ctx, p.millis(), topic)
	}
	ends, endsErr := listEnds(ctx, topic)
	if err := errors.Join(err, endsErr, starts.Error(), ends.Error()); err != nil {
		return nil, fmt.Errorf("finding the offsets of topic %s: %w", topic, err)
	}
	ranges := map[int32]offsetRange{}
	for partition, end := range ends[topic] {
		first := starts[topic][partition].Offset
		if p.offset != nil {
			first = max(first, *p.offset)
		} else if p.last != nil {
			first = max(first, end.Offset-*p.last)
		}
		ranges[partition] = offsetRange{min(first, end.Offset), end.Offset}
	}
	return ranges, nil
}
