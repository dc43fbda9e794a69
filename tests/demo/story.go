package main

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"weir/tests/harness/order"
)

const (
	fewPartitions, manyPartitions = 4, 7
	recordsPerKey                 = 100 // in each half of the story
)

// tell takes a plain and a routed topic through the same steps and compares them.
func tell(ctx context.Context, out io.Writer, addr string) error {
	trials := []*trial{newTrial(addr, "plain", "none"), newTrial(addr, "routed", "sticky")}
	defer trials[0].close()
	defer trials[1].close()
	known, fresh := order.Keys("customer", 200), order.Keys("new-customer", 100)
	steps := []struct {
		caption string
		take    func(*trial) error
	}{
		{
			fmt.Sprintf("Create two topics of %d partitions: one as on Kafka, one routed by Weir.", fewPartitions),
			func(t *trial) error { return t.create(ctx) },
		},
		{
			fmt.Sprintf("Start a stock producer on each, which sends numbered records for %d keys without a break.", len(known)),
			func(t *trial) error { return t.startProducer(ctx, known) },
		},
		{
			fmt.Sprintf("Grow both to %d partitions while it runs. It soon notices, and hashes most keys elsewhere.", manyPartitions),
			func(t *trial) error { return t.grow(ctx) },
		},
		{
			fmt.Sprintf("Let it carry on, now with %d new keys as well, and then stop it.", len(fresh)),
			func(t *trial) error { return t.finishWith(fresh) },
		},
		{
			"Read each topic from its start, in a consumer group.",
			func(t *trial) error { return t.read(ctx) },
		},
	}
	fmt.Fprintln(out)
	for i, step := range steps {
		fmt.Fprintf(out, "%d. %s\n", i+1, step.caption)
		var both errgroup.Group
		for _, t := range trials {
			both.Go(func() error { return step.take(t) })
		}
		if err := both.Wait(); err != nil {
			return err
		}
	}
	return compare(out, trials[0], trials[1])
}

func compare(out io.Writer, plain, routed *trial) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\ntopic\tsetting\trecords read\tpartitions in use\tout of order")
	for _, t := range []*trial{plain, routed} {
		fmt.Fprintf(table, "%s\tpartitioner=%s\t%d\t%d\t%d\n",
			t.topic.Name, t.partitioner, t.records, len(t.partitions), t.checker.Report().OutOfOrder)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if report := routed.checker.Report(); !report.Clean() {
		return fmt.Errorf("the routed topic broke its promise: %v", report)
	}
	_, err := fmt.Fprint(out, `
A record is out of order when the group was handed a later one of its key first.
On the plain topic the growth split keys across partitions, which are read side by side.
On the routed topic Weir kept each known key where it was, and spread the new keys.
`)
	return err
}
