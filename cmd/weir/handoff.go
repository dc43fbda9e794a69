package main

import (
	"context"

	"github.com/spf13/cobra"

	"weir/cli"
)

func newHandoffCommand() *cobra.Command {
	list := adminCommand(&cobra.Command{
		Use:   "list [TOPIC]",
		Short: "Show which groups wait at a cut, since when, and for what",
		Args:  arguments(0, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.ListHandoffs(ctx, args...)
	})
	release := adminCommand(&cobra.Command{
		Use:   "release TOPIC GROUP",
		Short: "Let a group past every cut so far, although it may then see moved keys out of order",
		Args:  arguments(2, 2),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.ReleaseHandoff(ctx, args[0], args[1])
	})
	return commandGroup("handoff", "See and release the groups that wait for moved keys", list, release)
}
