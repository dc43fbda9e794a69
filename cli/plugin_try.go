package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/policy"
	"weir/plugins"
	"weir/plugins/dryrun"
)

// PluginTrial is what `weir plugin test` is asked to do.
type PluginTrial struct {
	Login Login
	dryrun.Options
	// Module is a file, or the name of a bundled policy.
	Module string
	// The records come from a Topic at Broker, or from the file Input, which is "-" for Stdin, or are generated.
	Broker, Topic, Input string
	Stdin                io.Reader
	Limit                int
	// All gives every partition a row of its own.
	All bool
}

// Param takes one NAME=VALUE.
func (t *PluginTrial) Param(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("give it as NAME=VALUE")
	}
	if t.Params == nil {
		t.Params = policy.Params{}
	}
	t.Params[name] = value
	return nil
}

// triedPlugin is the result of a trial.
type triedPlugin struct {
	Name string `json:"name"`
	*dryrun.Report
	Log []policy.LogLine `json:"log,omitempty"`
}

// TryPlugin checks a module as a broker would, and prints what it does with sample records.
func (o Output) TryPlugin(ctx context.Context, trial PluginTrial) error {
	host, name := plugins.NewHost(plugins.Options{}), plugins.NameOf(trial.Module)
	defer host.Close()
	report, err := trial.run(ctx, host, name)
	log := host.Log(name)
	if err != nil {
		// A failed call is made twice, and the second tells nothing new.
		if failure := slices.IndexFunc(log, func(line policy.LogLine) bool { return line.Failed }); failure >= 0 {
			log = log[:failure+1]
		}
		return errors.Join(err, Output{Out: o.Err}.Print(nil, func(page *Page) { page.logLines(log) }))
	}
	return o.Print(triedPlugin{name, report, log}, func(page *Page) {
		page.Line("%s is a %s plugin, and passes the broker's checks.", name, report.Info.Kind)
		if report.Info.DerivesKey {
			page.Line("It derives its order key, so a topic needs order.awaited=true to use it.")
		}
		page.params(report.Info, trial.Params)
		page.Gap()
		switch report.Info.Kind {
		case policy.KindPartitioner:
			page.placement(report, trial.All)
		case policy.KindFlush:
			page.flushes(report)
		case policy.KindRetention:
			page.retained(report, trial)
		}
		if len(log) > 0 {
			page.Gap()
			page.Line("It logged:")
			page.logLines(log)
		}
	})
}

func (t PluginTrial) run(ctx context.Context, host *plugins.Host, name string) (*dryrun.Report, error) {
	module := host.Bundled()[t.Module]
	if module == nil {
		wasm, err := plugins.ReadModule(t.Module)
		if err != nil {
			return nil, err
		}
		if module, err = host.Compile(name, wasm); err != nil {
			return nil, err
		}
	}
	if kind := module.Info().Kind; kind != policy.KindPartitioner && (t.Partitions != 0 || t.Resized != 0) {
		return nil, Fail(ExitUsage, "--partitions and --to are for partitioners, and %s is a %s plugin", name, kind)
	}
	sample, err := t.sample(ctx)
	if err != nil {
		return nil, err
	}
	return dryrun.Run(module, sample, t.Options)
}

func (t PluginTrial) sample(ctx context.Context) (dryrun.Sample, error) {
	switch {
	case t.Topic != "":
		return t.readTopic(ctx)
	case t.Input == "":
		return dryrun.Generate(t.Limit), nil
	case t.Input == "-":
		return dryrun.ReadLines(t.Stdin, "standard input", t.Limit)
	}
	file, err := os.Open(t.Input)
	if err != nil {
		return dryrun.Sample{}, err
	}
	defer file.Close()
	return dryrun.ReadLines(file, t.Input, t.Limit)
}

func (t PluginTrial) readTopic(ctx context.Context) (dryrun.Sample, error) {
	access, err := t.Login.KafkaOptions()
	if err != nil {
		return dryrun.Sample{}, err
	}
	client, err := Kafka{Addr: t.Broker, Access: access}.connect(ctx, kgo.KeepControlRecords())
	if err != nil {
		return dryrun.Sample{}, err
	}
	defer client.Close()
	if _, err := partitionCount(ctx, client, t.Topic, nil); err != nil {
		return dryrun.Sample{}, err
	}
	return dryrun.ReadTopic(ctx, client, t.Topic, t.Limit)
}

func (p *Page) placement(report *dryrun.Report, all bool) {
	placed := report.Placement
	p.Line("Tried on %s with %s, from %s.", counted(report.Records, "record"), counted(placed.Keys, "order key"), report.Source)
	if placed.Keyless > 0 {
		p.Line("Records without an order key, which stay where their producer put them: %s.", number(placed.Keyless))
	}
	if placed.Keys == 0 {
		p.Line("To see a spread, give it records that have one, with --input or --topic.")
		return
	}
	before, after := len(placed.Before.Keys), len(placed.After.Keys)
	p.spreads(placed, spans(max(before, after), all))
	p.Gap()
	p.Line("Skew: the busiest partition gets %.2f times the mean of %d, and %.2f times the mean of %d.", placed.Before.Skew, before, placed.After.Skew, after)
	if placed.Displaced != nil {
		p.Line("Switching the topic to it moves %s (%s).", counted(*placed.Displaced, "key"), percent(*placed.Displaced, placed.Keys))
	}
	p.Line("Going from %d to %d partitions moves %s (%s). An even spread needs %s to move.", before, after,
		counted(placed.Moved, "key"), percent(placed.Moved, placed.Keys), percent(int64(max(after-before, before-after)), int64(max(before, after))))
	p.Line("Placing a key takes %v.", time.Duration(report.NanosEach))
}

func (p *Page) spreads(placed *dryrun.Placement, rows []span) {
	total := func(counts []int64) (total int64) {
		for _, count := range counts {
			total += count
		}
		return total
	}
	var longest int64
	for _, row := range rows {
		longest = max(longest, total(within(row, placed.Before.Records)), total(within(row, placed.After.Records)))
	}
	keyed := total(placed.Before.Records)
	cells := func(row span, spread dryrun.Spread) []any {
		if row.first >= len(spread.Keys) {
			return []any{"", ""}
		}
		records := total(within(row, spread.Records))
		return []any{number(total(within(row, spread.Keys))), fmt.Sprintf("%6s %s", percent(records, keyed), bar(records, longest))}
	}
	table := Table{{"PARTITION", "KEYS", fmt.Sprint("TRAFFIC OF ", len(placed.Before.Keys)), "KEYS", fmt.Sprint("TRAFFIC OF ", len(placed.After.Keys))}}
	for _, row := range rows {
		table.Row(slices.Concat([]any{row}, cells(row, placed.Before), cells(row, placed.After))...)
	}
	p.Gap()
	p.Table(table)
	p.explainSpans(rows)
}

func (p *Page) flushes(report *dryrun.Report) {
	table := Table{{"LOAD", "WRITES", "SYNCS", "WAIT FOR A SYNC", "MOST AT RISK", "LONGEST AT RISK"}}
	for _, f := range report.Flushes {
		longest := fmt.Sprint(time.Duration(f.LongestMillis) * time.Millisecond)
		if f.LeftBytes > 0 {
			longest = "no bound"
		}
		table.Row(f.Load, number(f.Writes), number(f.Syncs), percent(f.Waited, f.Writes), byteSize(f.MostBytes), longest)
	}
	p.Table(table)
	p.Gap()
	p.Line("At risk is what is acknowledged but not synced, on a disk whose syncs take no time.")
	p.Line("A decision takes %v.", time.Duration(report.NanosEach))
}

func (p *Page) retained(report *dryrun.Report, trial PluginTrial) {
	if trial.Topic == "" && trial.Input == "" {
		p.Line("Tried on a partition of ten daily segments of 1 GiB, with retention.ms of 7 days, on a half-full disk of 100 GiB.")
	} else {
		p.Line("Tried on %s from %s, as if they were all that a half-full disk of 100 GiB held of it.", counted(report.Records, "record"), report.Source)
	}
	table := Table{{"CASE", "DELETES", "OF THEM UNREAD", "FREES", "KEEPS", "CAP"}}
	for _, r := range report.Retention {
		table.Row(r.Case, fmt.Sprintf("%s (%s)", number(r.DeletedRecords), percent(r.DeletedRecords, r.Records)), number(r.Unread),
			byteSize(r.DeletedBytes), byteSize(r.KeptBytes), capOf(r.CapBytes, r.Full > 0))
	}
	p.Gap()
	p.Table(table)
	p.Gap()
	p.Line("A decision takes %v. Once it is loaded, `weir topic plan TOPIC retention.policy=NAME` tries it on a topic's real segments.",
		time.Duration(report.NanosEach))
}
