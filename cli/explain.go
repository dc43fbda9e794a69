package cli

import (
	"context"
	"math"
	"strconv"
	"time"

	"weir/core/stats"
)

func perSecond(rate float64) string {
	if rate < 10 {
		return strconv.FormatFloat(rate, 'g', 2, 64)
	}
	return number(int64(math.Round(rate)))
}

func (p *Page) findings(findings []stats.Finding) {
	for _, finding := range findings {
		p.Gap()
		p.Line("%s", finding.What)
		p.Line("  %s", finding.Remedy)
	}
}

// ExplainGroup watches a group, and prints why it is behind and what to change.
func (r Remote) ExplainGroup(ctx context.Context, name string, watch time.Duration) error {
	r.Note("Watching group %s for %v...", name, watch)
	explanation, err := r.Client.ExplainGroup(ctx, name, watch)
	if err != nil {
		return advise(err)
	}
	return r.Print(explanation, func(page *Page) {
		if len(explanation.Topics) == 0 {
			page.Line("Group %s reads no topic.", name)
		}
		for _, t := range explanation.Topics {
			verdict := "keeps up with"
			if t.Behind {
				verdict = "is behind on"
			} else if t.Lag == nil {
				verdict = "reads"
			}
			page.Gap()
			page.Line("Group %s %s topic %s: %s.", name, verdict, t.Topic, lagPhrase(t.Lag, t.LagSeconds))
			page.Line("Records a second: %s produced, %s committed.", perSecond(t.ProduceRate), perSecond(t.CommitRate))
			page.findings(t.Findings)
		}
	})
}

// AdviseTopic prints how many partitions a topic needs. A consumerRate of 0 means the measured one.
func (r Remote) AdviseTopic(ctx context.Context, name string, consumerRate float64, delay time.Duration) error {
	a, err := r.Client.AdviseTopic(ctx, name, consumerRate, delay)
	if err != nil {
		return advise(err)
	}
	return r.Print(a, func(page *Page) {
		page.Line("Topic %s has %s.", name, counted(a.Partitions, "partition"))
		if a.Minutes > 0 {
			page.Line("It took %s records a second at its peak (%s UTC), and %s on average, going by %s with records.",
				perSecond(a.PeakRate), a.PeakAt.Format("2006-01-02 15:04"), perSecond(a.MeanRate), counted(a.Minutes, "minute"))
		}
		if a.NeverLags > 0 {
			page.counts(a)
		}
		page.findings(a.Findings)
	})
}

func (p *Page) counts(a stats.Advice) {
	source := "as given"
	if a.Group != "" {
		source = "as measured on group " + a.Group + " while it had a backlog"
	}
	p.Line("One consumer handles %s a second, %s.", perSecond(a.ConsumerRate), source)
	p.Gap()
	p.Table(Table{
		{"GOAL", "PARTITIONS"},
		{"never lag, even at the peak", number(a.NeverLags)},
		{"catch up within " + spanOf(a.DelaySeconds), number(a.WithinDelay)},
	})
	p.Gap()
	if a.NeverLags <= int(a.Partitions) {
		p.Line("The topic has enough partitions, if each has a consumer and an even share of the records.")
	} else {
		p.Line("`weir topic plan %s %d` shows what growing it would do.", a.Topic, a.NeverLags)
	}
}
