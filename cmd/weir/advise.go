package main

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/core/stats"
)

func newTopicAdviseCommand() *cobra.Command {
	var consumerRate float64
	var delay time.Duration
	check := func(cmd *cobra.Command, _ []string) error {
		if usable := consumerRate > 0 && !math.IsInf(consumerRate, 0); !usable && cmd.Flags().Changed("consumer-rate") {
			return errors.New("--consumer-rate must be a number above 0")
		}
		if delay < 0 || delay > stats.Span {
			return errors.New("--delay must be from 0s to a week, 168h")
		}
		return nil
	}
	cmd := adminCommand(&cobra.Command{
		Use:     "advise TOPIC",
		Short:   "Say how many partitions a topic needs, going by the last week",
		Example: "  weir topic advise orders\n  weir topic advise orders --consumer-rate 100 --delay 15m",
		Args:    cobra.MatchAll(arguments(1, 1), check),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.AdviseTopic(ctx, args[0], consumerRate, delay)
	})
	cmd.Flags().Float64Var(&consumerRate, "consumer-rate", 0, "the `RECORDS` a second that one consumer handles (default: as measured)")
	cmd.Flags().DurationVar(&delay, "delay", 5*time.Minute, "how long a record may wait at a peak")
	return cmd
}
