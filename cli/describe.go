package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"weir/core/broker"
	"weir/protocol/admin"
)

// DescribeTopic prints a topic's state and settings. Unless all is set, long tables are shortened.
func (r Remote) DescribeTopic(ctx context.Context, name string, all bool) error {
	topic, err := r.Client.Topic(ctx, name)
	if err != nil {
		return advise(err)
	}
	return r.Print(topic, func(page *Page) {
		page.Line("Topic %s: %s.", name, shape(topic.Summary()))
		page.topicState(topic)
		page.partitions(topic, all)
		page.generations(topic.Generations, all)
		page.producers(topic, all)
		page.settings(topic.Settings)
	})
}

// DescribeDefaults prints the settings of a topic that has none of its own.
func (r Remote) DescribeDefaults(ctx context.Context) error {
	settings, err := r.Client.Defaults(ctx)
	if err != nil {
		return err
	}
	return r.Print(settings, func(page *Page) { page.settings(settings) })
}

func (p *Page) topicState(t admin.Topic) {
	if t.Change != nil {
		p.Line("A change is under way: %s.", progressOf(t))
	}
	if t.FailedChange != "" {
		p.Line("The last change failed, and the topic stays as it was: %s", t.FailedChange)
	}
	if t.HeldRecords > 0 {
		p.Line("Held until their producers' old lanes drain: %s (%s).", counted(t.HeldRecords, "record"), byteSize(t.HeldBytes))
	}
	if t.LateRecords > 0 {
		p.Line("Came after their hold had ended, and may be out of order: %s. Consider raising lane.settle.ms.", counted(t.LateRecords, "record"))
	}
	if t.UnmatchedFetches > 0 {
		p.Line("Fetches that crossed a handoff without waiting, since they belong to no group: %s.", number(t.UnmatchedFetches))
	}
}

func (p *Page) partitions(t admin.Topic, all bool) {
	rows, active := spans(len(t.Partitions), all), int(t.Summary().Active)
	table := Table{{"PARTITION", "START", "END", "OFFSETS", "SIZE", "SEGMENTS"}}
	for _, row := range rows {
		var sum broker.PartitionDescription
		for _, one := range within(row, t.Partitions) {
			sum.Start, sum.End, sum.Bytes, sum.Segments = sum.Start+one.Start, sum.End+one.End, sum.Bytes+one.Bytes, sum.Segments+one.Segments
		}
		var start, end any = sum.Start, sum.End
		if row.end-row.first > 1 {
			start, end = "-", "-"
		}
		state := ""
		if row.first >= active {
			state = "inactive"
		}
		table.Row(row, start, end, number(sum.End-sum.Start), byteSize(sum.Bytes), sum.Segments, state)
	}
	p.Gap()
	p.Table(table)
	p.explainSpans(rows)
}

func (p *Page) generations(generations []broker.GenerationInfo, all bool) {
	table, skipped := Table{{"GENERATION", "SINCE", "PARTITIONER", "ACTIVE", "HOMES", "HANDOFFS", "CUT"}}, 0
	if !all {
		skipped = max(0, len(generations)-mostListed)
	}
	for _, g := range generations[skipped:] {
		active, homes, handoffs := "-", "-", "-"
		if g.Active > 0 {
			active = fmt.Sprint(g.Active)
		}
		if g.KnownKeys > 0 {
			homes = counted(g.KnownKeys, "key")
		}
		if len(g.Handoffs) > 0 {
			handoffs = counted(len(g.Handoffs), "partition")
		}
		table.Row(g.Number, g.Since.UTC().Format(time.RFC3339), placedBy(g), active, homes, handoffs, cmp.Or(listed(g.Cut, " ", all), "-"))
	}
	p.Gap()
	p.Table(table)
	if skipped > 0 {
		p.Line("--all shows %s.", counted(skipped, "older generation"))
	}
}

func placedBy(g broker.GenerationInfo) string {
	text := cmp.Or(g.Plugin, "(producers)")
	if g.Hash != "" {
		text += "@" + shortHash(g.Hash)
	}
	for _, name := range slices.Sorted(maps.Keys(g.Params)) {
		text += fmt.Sprintf(" %s=%.40s", name, g.Params[name])
	}
	return text
}

func (p *Page) settings(settings []admin.Setting) {
	table := Table{{"SETTING", "VALUE", "SOURCE"}}
	for _, s := range settings {
		table.Row(s.Name, cmp.Or(s.Value, "(unset)"), s.Source)
	}
	p.Gap()
	p.Table(table)
}
