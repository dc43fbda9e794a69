package cli

import (
	"context"
	"fmt"
	"math"
	"strings"

	"weir/core/broker"
	"weir/core/route"
)

// barWidth is the length of the longest bar.
const barWidth = 20

// plannedChange is the result of a plan.
type plannedChange struct {
	Custom []broker.ProducerInfo `json:"custom_hash_producers"`
	broker.Plan
}

// PlanChange prints what a change would do to a topic's keys. Unless all is set, many partitions share a row.
func (r Remote) PlanChange(ctx context.Context, name string, p Proposal, all bool) error {
	topic, err := r.Client.Topic(ctx, name)
	if err != nil {
		return advise(err)
	}
	stop := r.reportReading(ctx, topic)
	plan, err := r.Client.PlanChange(ctx, name, p.Proposal)
	stop()
	if err != nil {
		return advise(err)
	}
	result, after := plannedChange{Custom: customProducers(plan), Plan: plan}, topic.Summary()
	after.Partitions, after.Active, after.Partitioner = plan.Partitions, plan.Active, plan.Partitioner
	return r.Print(result, func(page *Page) {
		warnOfCustom(page.Line, result.Custom)
		page.Gap()
		page.Table(Table{{"Now:", shape(topic.Summary())}, {"After:", shape(after)}})
		page.Gap()
		if plan.Keys == nil {
			page.Line("This change makes no cut, and moves no key.")
		} else if page.moves(plan, topic.Current().Plugin != ""); plan.Keys.Keys > 0 {
			page.shares(plan.Keys, all)
		}
		page.deletion(plan.Deletion, all)
		page.Gap()
		page.Line("Nothing was changed.")
	})
}

func (p *Page) moves(plan broker.Plan, routed bool) {
	f := plan.Keys
	p.Line("%s of %s would move (%s), going by %s.", number(f.Moved), counted(f.Keys, "key"), percent(f.Moved, f.Keys), counted(f.Records, "stored record"))
	if f.Sampled > 1 {
		p.Line("These figures are estimates, from one key in %s.", number(f.Sampled))
	}
	if f.Scattered > 0 {
		p.Line("Keys that are on several partitions now, and so count as moved: %s.", number(f.Scattered))
	}
	if f.Keyless > 0 {
		p.Line("Records without a key, which are left out: %s.", number(f.Keyless))
	}
	switch {
	case plan.WaitsForAll:
		p.Line("With no homes to go by, every key is treated as moved: each group would wait at the cut until it has committed up to it.")
	case f.Moved > 0 && !routed && plan.Partitioner == "":
		p.Line("Nothing keeps those keys in order on a topic that is not routed. partitioner=sticky does.")
	case f.Moved > 0:
		p.Line("A group would get a moved key's new records only once it has committed up to the cut.")
	case f.Keys > 0:
		p.Line("No reader would wait.")
	}
}

func (p *Page) shares(f *route.Forecast, all bool) {
	rows, total := spans(len(f.After), all), sum(f.After)
	var longest int64
	for _, row := range rows {
		longest = max(longest, sum(within(row, f.Before)).Records, sum(within(row, f.After)).Records)
	}
	traffic := func(s route.Share) string {
		return fmt.Sprintf("%6s %s", percent(s.Records, total.Records), bar(s.Records, longest))
	}
	keys := func(s route.Share) string { return fmt.Sprintf("%6s", percent(s.Keys, total.Keys)) }
	table := Table{{"PARTITION", "KEYS NOW", "KEYS AFTER", "TRAFFIC NOW", "TRAFFIC AFTER"}}
	for _, row := range rows {
		before, after := sum(within(row, f.Before)), sum(within(row, f.After))
		table.Row(row, keys(before), keys(after), traffic(before), traffic(after))
	}
	p.Gap()
	p.Table(table)
	p.explainSpans(rows)
	p.Line("The busiest partition is %s now, and %s after.", busiest(f.Before), busiest(f.After))
}

func sum(shares []route.Share) (total route.Share) {
	for _, share := range shares {
		total.Keys, total.Records = total.Keys+share.Keys, total.Records+share.Records
	}
	return total
}

func busiest(shares []route.Share) string {
	most := 0
	for partition, share := range shares {
		if share.Records > shares[most].Records {
			most = partition
		}
	}
	return fmt.Sprintf("%d with %s of the records", most, percent(shares[most].Records, sum(shares).Records))
}

func percent(part, whole int64) string {
	if part == 0 {
		return "0%"
	}
	share := 100 * float64(part) / float64(whole)
	if share < 0.1 {
		return fmt.Sprintf("%.3f%%", share)
	}
	return fmt.Sprintf("%.1f%%", share)
}

// bar rounds up, so that only nothing looks like nothing.
func bar(value, longest int64) string {
	return strings.Repeat("#", int(math.Ceil(barWidth*float64(value)/float64(max(longest, 1)))))
}
