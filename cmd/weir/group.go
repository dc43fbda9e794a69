package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/core/broker"
)

func newGroupCommand() *cobra.Command {
	list := adminCommand(&cobra.Command{Use: "list", Short: "List the groups, with their lag on each topic", Args: arguments(0, 0)},
		func(ctx context.Context, remote cli.Remote, _ []string) error { return remote.ListGroups(ctx) })
	describe := adminCommand(&cobra.Command{Use: "describe GROUP", Short: "Show a group's members, offsets and lag", Args: arguments(1, 1)},
		func(ctx context.Context, remote cli.Remote, args []string) error {
			return remote.DescribeGroup(ctx, args[0])
		})
	remove := adminCommand(&cobra.Command{Use: "delete GROUP", Short: "Delete a group that has no members, with its offsets", Args: arguments(1, 1)},
		func(ctx context.Context, remote cli.Remote, args []string) error {
			return remote.DeleteGroup(ctx, args[0])
		})
	return commandGroup("group", "Inspect, explain, reset and delete consumer groups", list, describe, newGroupExplainCommand(), newGroupResetCommand(), remove)
}

func newGroupExplainCommand() *cobra.Command {
	var watch time.Duration
	cmd := adminCommand(&cobra.Command{
		Use:   "explain GROUP",
		Short: "Watch a group, and say why it is behind and what to change",
		Args:  cobra.MatchAll(arguments(1, 1), inRange("watch", &watch, time.Millisecond, broker.LongestWatch)),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.ExplainGroup(ctx, args[0], watch)
	})
	cmd.Flags().DurationVar(&watch, "watch", 10*time.Second, "how long to measure: at least twice the time between the group's commits")
	return cmd
}

func newGroupResetCommand() *cobra.Command {
	var reset broker.Reset
	cmd := adminCommand(&cobra.Command{
		Use:     "reset GROUP TOPIC --to WHERE",
		Short:   "Move the offsets of a group that has no members",
		Example: "  weir group reset billing invoices --to earliest\n  weir group reset billing invoices --to 90m --dry-run",
		Args: cobra.MatchAll(arguments(2, 2), func(*cobra.Command, []string) error {
			if reset.Offset == nil && reset.Time.IsZero() {
				return errors.New("say where to with --to: earliest, latest, an offset, a time, or how long ago")
			}
			return nil
		}),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		reset.Topic = args[1]
		return remote.ResetGroup(ctx, args[0], reset)
	})
	cmd.Flags().Func("to", "`WHERE`: earliest, latest, an offset, a time (2026-05-01T08:00:00Z) or how long ago (90m)",
		func(text string) error { return cli.ParseResetTarget(text, &reset) })
	cmd.Flags().Int32SliceVar(&reset.Partitions, "partition", nil, "move only these `PARTITIONS`, such as 0,3")
	cmd.Flags().BoolVar(&reset.DryRun, "dry-run", false, "show the new offsets, and change nothing")
	return cmd
}
