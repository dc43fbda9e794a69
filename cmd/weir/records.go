package main

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"weir/cli"
)

func setPartition(field **int32) func(string) error {
	return func(text string) error {
		partition, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errors.New("give a partition's number, from 0")
		}
		*field = new(int32(partition))
		return nil
	}
}

func newProduceCommand() *cobra.Command {
	var p cli.Production
	cmd := &cobra.Command{
		Use:   "produce TOPIC",
		Short: "Store each line of standard input as a record",
		Example: "  echo hello | weir produce orders --key customer-17 --header source=shell\n" +
			"  printf 'a:1\\nb:2\\n' | weir produce orders -K :\n  weir produce images --whole < logo.png",
	}
	flags := cmd.Flags()
	flags.FuncP("key", "k", "give every record this `KEY`", func(key string) error { p.Key = []byte(key); return nil })
	flags.FuncP("key-separator", "K", "each line is a key, then `TEXT`, then the value", setNonEmpty(&p.KeySeparator))
	flags.FuncP("header", "H", "give every record the header `NAME=VALUE`; may be repeated", p.Header)
	flags.FuncP("partition", "p", "send to partition `N`, which a routed topic overrides for a record with a key", setPartition(&p.Partition))
	flags.BoolVar(&p.Whole, "whole", false, "all of the input is one value")
	flags.BoolVar(&p.FromJSON, "from-json", false, "each line is a record as weir consume --json prints it")
	flags.IntVar(&p.BatchBytes, "batch-bytes", cli.DefaultBatchBytes, "the largest batch to send, which each record must fit in")
	cmd.Args = cobra.MatchAll(arguments(1, 1), atMostOne("key", "key-separator", "from-json"), atMostOne("whole", "key-separator", "from-json"),
		inRange("batch-bytes", &p.BatchBytes, cli.LeastBatchBytes, cli.MostBatchBytes))
	return kafkaCommand(cmd, func(ctx context.Context, kafka cli.Kafka, args []string) error {
		p.Topic, p.Input = args[0], cmd.InOrStdin()
		return kafka.Produce(ctx, p)
	})
}

func newConsumeCommand() *cobra.Command {
	var c cli.Consumption
	cmd := &cobra.Command{
		Use:   "consume TOPIC",
		Short: "Print a topic's records, and wait for more",
		Long: "Print a topic's records, and wait for more.\n" +
			"A terminal is shown escapes in place of control characters. A pipe or a file gets the bytes as they are.",
		Example: "  weir consume orders --to-end -K :\n  weir consume orders --from 10m --verbose\n  weir consume orders --group billing --json",
	}
	flags := cmd.Flags()
	flags.Func("from", "start each partition at `POSITION`: start (the default), end, an offset, -N for the last N, an age (90m), "+
		"a date or an RFC 3339 time; a group's commits come first", c.From.Parse)
	flags.FuncP("group", "g", "read as a member of `GROUP`, and commit what is printed", setNonEmpty(&c.Group))
	flags.FuncP("partition", "p", "read only partition `N`", setPartition(&c.Partition))
	flags.Int64VarP(&c.Count, "count", "n", 0, "stop after `N` records")
	flags.BoolVarP(&c.ToEnd, "to-end", "e", false, "stop where the topic ends now; in a group, use --idle")
	flags.DurationVar(&c.Idle, "idle", 0, "stop once no record has come for `DURATION`")
	flags.BoolVar(&c.Uncommitted, "uncommitted", false, "also read open and aborted transactions")
	flags.FuncP("key-separator", "K", "print each key, then `TEXT`, before its value", setNonEmpty(&c.KeySeparator))
	flags.StringVar(&c.Delimiter, "delimiter", "\n", "print `TEXT` after each value")
	flags.BoolVarP(&c.Verbose, "verbose", "v", false, "print a line before each record, with its place, time, key and headers")
	cmd.Args = cobra.MatchAll(arguments(1, 1), atMostOne("group", "partition"), atMostOne("group", "to-end"),
		atMostOne("json", "verbose"), atMostOne("json", "key-separator"), atMostOne("json", "delimiter"),
		inRange("count", &c.Count, 1, math.MaxInt64), inRange("idle", &c.Idle, time.Millisecond, longestRun))
	return kafkaCommand(cmd, func(ctx context.Context, kafka cli.Kafka, args []string) error {
		ctx, stop := interruptible(ctx)
		defer stop()
		c.Topic = args[0]
		return kafka.Consume(ctx, c)
	})
}
