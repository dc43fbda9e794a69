package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"weir/core/broker"
	"weir/core/stats"
)

// unknownCell stands in a table for what the broker does not know.
const unknownCell = "-"

func offsetCell(offset int64) string {
	if offset < 0 {
		return unknownCell
	}
	return number(offset)
}

func lagCells(records *int64, seconds *float64) (lag, age string) {
	lag, age = unknownCell, unknownCell
	if records != nil {
		lag = number(*records)
	}
	if seconds != nil {
		age = spanOf(*seconds)
	}
	return lag, age
}

func spanOf(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// ListGroups prints each group's lag on each topic.
func (r Remote) ListGroups(ctx context.Context) error {
	groups, err := r.Client.Groups(ctx)
	if err != nil {
		return err
	}
	return r.Print(groups, func(page *Page) {
		if len(groups) == 0 {
			page.Line("There are no groups. One appears when a consumer joins it or commits.")
			return
		}
		table := Table{{"GROUP", "STATE", "MEMBERS", "TOPIC", "LAG", "OLDEST"}}
		for _, g := range groups {
			if len(g.Topics) == 0 {
				table.Row(g.Name, g.State, len(g.Members), unknownCell, unknownCell, unknownCell)
			}
			for _, reading := range g.Topics {
				lag, age := lagCells(reading.Lag, reading.LagSeconds)
				table.Row(g.Name, g.State, len(g.Members), reading.Topic, lag, age)
			}
		}
		page.Table(table)
	})
}

// DescribeGroup prints a group's members, and how far it has come on each partition.
func (r Remote) DescribeGroup(ctx context.Context, name string) error {
	g, err := r.Client.Group(ctx, name)
	if err != nil {
		return advise(err)
	}
	return r.Print(g, func(page *Page) {
		page.Line("Group %s is %s under the %s protocol, with %s.", g.Name, g.State, g.Type, counted(len(g.Members), "member"))
		members, numbers := Table{{"MEMBER", "CLIENT", "HOST", "ID"}}, map[string]string{"": unknownCell}
		for i, m := range g.Members {
			numbers[m.ID] = strconv.Itoa(i + 1)
			members.Row(i+1, m.ClientID, m.Host, m.ID)
		}
		if len(g.Members) > 0 {
			page.Gap()
			page.Table(members)
		}
		for _, reading := range g.Topics {
			page.Gap()
			page.reading(reading, numbers)
		}
	})
}

func (p *Page) reading(r stats.Reading, memberNumbers map[string]string) {
	p.Line("Topic %s: %s.", r.Topic, lagPhrase(r.Lag, r.LagSeconds))
	if !r.HeldSince.IsZero() {
		p.Line("The group began to wait at a handoff %s: see `weir handoff list`.", ago(r.HeldSince))
	}
	table := Table{{"PARTITION", "START", "COMMITTED", "FETCHED", "END", "LAG", "MEMBER"}}
	for _, at := range r.Partitions {
		table.Row(at.Partition, number(at.Start), offsetCell(at.Committed), offsetCell(at.Fetched), number(at.End), offsetCell(at.Lag), memberNumbers[at.Member])
	}
	p.Table(table)
}

func lagPhrase(records *int64, seconds *float64) string {
	switch {
	case records == nil:
		return "the lag is unknown, since the group has no position yet"
	case *records == 0:
		return "no lag"
	case seconds == nil:
		return "a lag of " + counted(*records, "record")
	}
	return fmt.Sprintf("a lag of %s, the oldest from %s ago", counted(*records, "record"), spanOf(*seconds))
}

// DeleteGroup removes a group that has no members, with its offsets.
func (r Remote) DeleteGroup(ctx context.Context, name string) error {
	deleted, err := r.Client.DeleteGroup(ctx, name)
	if err != nil {
		return advise(err)
	}
	return r.Print(deleted, func(page *Page) { page.Line("Deleted group %s and its offsets.", name) })
}

// ParseResetTarget reads where a reset goes into it. It takes what Position does, but for -N.
func ParseResetTarget(text string, reset *broker.Reset) error {
	var p Position
	if err := p.Parse(text); err != nil || (p.last != nil && *p.last > 0) {
		return errors.New("give earliest, latest, an offset, a time such as 2026-05-01T08:00:00Z, or how long ago, such as 90m")
	}
	reset.Offset, reset.Time = nil, time.Time{}
	switch {
	case p.time != nil:
		reset.Time = *p.time
	case p.last != nil:
		reset.Offset = new(int64(math.MaxInt64))
	default:
		reset.Offset = cmp.Or(p.offset, new(int64))
	}
	return nil
}

// ResetGroup moves the offsets of a group that has no members, and prints where they were.
func (r Remote) ResetGroup(ctx context.Context, name string, reset broker.Reset) error {
	moves, err := r.Client.ResetGroup(ctx, name, reset)
	if err != nil {
		return advise(err)
	}
	return r.Print(moves, func(page *Page) {
		table := Table{{"PARTITION", "FROM", "TO", "LAG"}}
		for _, move := range moves {
			table.Row(move.Partition, offsetCell(move.From), number(move.To), number(move.Lag))
		}
		page.Table(table)
		page.Gap()
		if reset.DryRun {
			page.Line("This was a dry run: nothing has changed.")
		} else {
			page.Line("Reset group %s on %s of topic %s.", name, counted(len(moves), "partition"), reset.Topic)
		}
	})
}
