package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/protocol/admin"
)

func newTopicCommand() *cobra.Command {
	list := adminCommand(&cobra.Command{Use: "list", Short: "List the topics", Args: arguments(0, 0)},
		func(ctx context.Context, remote cli.Remote, _ []string) error { return remote.ListTopics(ctx) })
	remove := adminCommand(&cobra.Command{
		Use:   "delete TOPIC",
		Short: "Delete the one topic of exactly this name, with its records and the groups' offsets on it",
		Args:  arguments(1, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.DeleteTopic(ctx, args[0])
	})
	set := newTopicSettingsCommand(&cobra.Command{
		Use:     "set {TOPIC | --defaults} NAME=VALUE...",
		Short:   "Change a topic's settings, or the defaults for all topics",
		Example: "  weir topic set orders partitioner=sticky retention.ms=30d\n  weir topic set --defaults partitioner=sticky",
	}, (*cli.Proposal).Settings)
	unset := newTopicSettingsCommand(&cobra.Command{
		Use:     "unset {TOPIC | --defaults} NAME...",
		Short:   "Remove a topic's stored settings, or stored defaults",
		Example: "  weir topic unset orders retention.ms",
	}, (*cli.Proposal).Removals)
	return commandGroup("topic", "Create, inspect, change and delete topics",
		newTopicCreateCommand(), list, newTopicDescribeCommand(), set, unset, newTopicGrowCommand(), newTopicPlanCommand(), newTopicAdviseCommand(), remove)
}

// proposalArguments makes cmd take TOPIC [PARTITIONS] [NAME=VALUE...], and the flags that say the same.
func proposalArguments(cmd *cobra.Command, p *cli.Proposal, checks ...cobra.PositionalArgs) *cobra.Command {
	cmd.Flags().Func("partitions", "the same as giving `PARTITIONS`", p.Count)
	cmd.Flags().Func("partitioner", "the same as partitioner=`NAME`: sticky, spread, murmur2, none or a loaded plugin", p.Partitioner)
	parse := func(_ *cobra.Command, args []string) error { return p.CountAndSettings(args[1:]) }
	cmd.Args = cobra.MatchAll(arguments(1, math.MaxInt), parse, cobra.MatchAll(checks...))
	return cmd
}

func timeoutFlag(cmd *cobra.Command, patience *admin.Patience) {
	cmd.Flags().Func("timeout", "stop waiting after `DURATION`, while the broker goes on (default: wait)", func(text string) (err error) {
		*patience, err = cli.ParseTimeout(text)
		return err
	})
}

func newTopicCreateCommand() *cobra.Command {
	var p cli.Proposal
	return proposalArguments(adminCommand(&cobra.Command{
		Use:     "create TOPIC [PARTITIONS] [NAME=VALUE...]",
		Short:   "Create a topic",
		Example: "  weir topic create orders 4 partitioner=sticky",
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.CreateTopic(ctx, args[0], p)
	}), &p)
}

func newTopicDescribeCommand() *cobra.Command {
	var defaults, all bool
	cmd := adminCommand(&cobra.Command{
		Use:   "describe {TOPIC | --defaults}",
		Short: "Show a topic's partitions, generations, producers and settings",
		Args: func(cmd *cobra.Command, args []string) error {
			if defaults {
				return arguments(0, 0)(cmd, args)
			}
			return arguments(1, 1)(cmd, args)
		},
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		if defaults {
			return remote.DescribeDefaults(ctx)
		}
		return remote.DescribeTopic(ctx, args[0], all)
	})
	cmd.Flags().BoolVar(&defaults, "defaults", false, "show the settings of a topic that has none of its own")
	cmd.Flags().BoolVar(&all, "all", false, "do not shorten long tables")
	return cmd
}

func newTopicSettingsCommand(cmd *cobra.Command, parse func(*cli.Proposal, []string) error) *cobra.Command {
	var p cli.Proposal
	var patience admin.Patience
	defaults := cmd.Flags().Bool("defaults", false, "act on the defaults for all topics")
	timeoutFlag(cmd, &patience)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !*defaults && len(args) > 0 {
			args = args[1:]
		}
		if err := arguments(1, math.MaxInt)(cmd, args); err != nil {
			return err
		}
		return parse(&p, args)
	}
	return adminCommand(cmd, func(ctx context.Context, remote cli.Remote, args []string) error {
		if *defaults {
			return remote.ChangeDefaults(ctx, p, patience)
		}
		return remote.ChangeTopic(ctx, args[0], p, patience)
	})
}

func newTopicGrowCommand() *cobra.Command {
	var p cli.Proposal
	var patience admin.Patience
	cmd := adminCommand(&cobra.Command{
		Use:     "grow TOPIC PARTITIONS [NAME=VALUE...]",
		Short:   "Raise a topic's partition count, and change settings in the same cut",
		Example: "  weir topic grow orders 8\n  weir topic grow orders 8 partitioner=spread",
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.ChangeTopic(ctx, args[0], p, patience)
	})
	timeoutFlag(cmd, &patience)
	return proposalArguments(cmd, &p, func(*cobra.Command, []string) error {
		if p.Partitions == 0 {
			return errors.New("give the new number of partitions, as in `weir topic grow orders 8`")
		}
		return nil
	})
}

func newTopicPlanCommand() *cobra.Command {
	var p cli.Proposal
	var all bool
	cmd := adminCommand(&cobra.Command{
		Use:     "plan TOPIC [PARTITIONS] [NAME=VALUE...]",
		Short:   "Try a growth or new settings on a topic's records, and change nothing",
		Example: "  weir topic plan orders 8 partitioner=spread\n  weir topic plan orders partitions.active=2",
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.PlanChange(ctx, args[0], p, all)
	})
	cmd.Flags().BoolVar(&all, "all", false, "give every partition a row of its own")
	return proposalArguments(cmd, &p, func(*cobra.Command, []string) error {
		if p.Partitions == 0 && len(p.Set) == 0 {
			return errors.New("give a number of partitions or a setting to try, as in `weir topic plan orders 8 partitioner=spread`")
		}
		return nil
	})
}
