package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/cli/load"
)

// mostBenchConsumers bounds the clients in one process, each of which has connections and buffers of its own.
const mostBenchConsumers = 256

func newBenchCommand() *cobra.Command {
	var b cli.Benchmark
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Put any Kafka broker under dummy load, and show throughput, latency and lag",
		Long: "Put any Kafka broker under dummy load, and show throughput, latency and lag.\n" +
			"It creates a topic and a group, and deletes both at the end, also after Ctrl-C.",
		Example: "  weir bench --rate 0 --size 1024\n  weir bench --partitions 10 --consumers 10 --rate 1000 --consumer-cost 10ms\n" +
			"  weir bench --distribution zipf --set partitioner=sticky",
	}
	flags, distributions := cmd.Flags(), strings.Join(load.Distributions, ", ")
	flags.IntVar(&b.Rate, "rate", 10_000, "records a second, or 0 for as many as the broker takes")
	flags.IntVar(&b.Size, "size", 100, "bytes in each value")
	flags.IntVar(&b.Keys, "keys", 1000, "how many keys there are, or 0 for records without one")
	flags.StringVar(&b.Distribution, "distribution", load.Distributions[0], "how keys are picked: "+distributions)
	flags.IntVar(&b.Consumers, "consumers", 1, "members of the group that reads the records, or 0")
	flags.DurationVar(&b.Cost, "consumer-cost", 0, "how long a consumer takes over each record")
	flags.DurationVar(&b.Duration, "duration", 10*time.Second, "how long to produce")
	flags.DurationVar(&b.Drain, "drain", 10*time.Second, "how long the consumers then get to catch up")
	flags.Func("topic", "call the new topic `TOPIC` (default: weir-bench- and random letters)", setNonEmpty(&b.Topic))
	flags.Int32Var(&b.Partitions, "partitions", 6, "the new topic's partitions")
	flags.Func("set", "give the new topic a setting, as `NAME=VALUE`; may be repeated", func(text string) error {
		return b.NewTopic.Settings([]string{text})
	})
	flags.BoolVar(&b.Keep, "keep", false, "do not delete the new topic")
	flags.BoolVar(&b.UseExisting, "use-existing", false, "--topic exists: add dummy records to it, which its consumers will get")
	flags.SortFlags = false
	cmd.Args = cobra.MatchAll(arguments(0, 0), inRange("rate", &b.Rate, 0, math.MaxInt32), inRange("keys", &b.Keys, 0, math.MaxInt32),
		inRange("size", &b.Size, load.LeastSize, cli.MostBatchBytes), inRange("consumers", &b.Consumers, 0, mostBenchConsumers),
		inRange("consumer-cost", &b.Cost, 0, 10*time.Second), inRange("duration", &b.Duration, time.Millisecond, longestRun),
		inRange("drain", &b.Drain, 0, longestRun), inRange("partitions", &b.Partitions, 1, math.MaxInt32),
		atMostOne("use-existing", "partitions"), atMostOne("use-existing", "set"),
		func(*cobra.Command, []string) error {
			switch {
			case !slices.Contains(load.Distributions, b.Distribution):
				return fmt.Errorf("--distribution must be one of %s", distributions)
			case b.UseExisting && b.Topic == "":
				return errors.New("--use-existing needs --topic")
			}
			return nil
		})
	return kafkaCommand(cmd, func(ctx context.Context, kafka cli.Kafka, _ []string) error {
		ctx, stop := interruptible(ctx)
		defer stop()
		return kafka.Bench(ctx, b)
	})
}
