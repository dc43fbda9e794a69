package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/plugins"
)

func newPluginLoadCommand() *cobra.Command {
	var name string
	var wasm []byte
	cmd := adminCommand(&cobra.Command{
		Use:   "load FILE",
		Short: "Check a module, store it in a running broker and switch its topics to it",
		Args:  arguments(1, 1),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if wasm, err = plugins.ReadModule(args[0]); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no file %s\n`weir plugin build` makes one from a plugin's project", args[0])
			}
			return err
		},
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.LoadPlugin(ctx, cmp.Or(name, plugins.NameOf(args[0])), wasm)
	})
	cmd.Flags().Func("name", "load it as `NAME` (default: the file's name without .wasm)", setNonEmpty(&name))
	return cmd
}

func newPluginListCommand() *cobra.Command {
	return adminCommand(&cobra.Command{
		Use:   "list [NAME]",
		Short: "List the policies with their calls, traps and topics, or one's versions and parameters",
		Args:  arguments(0, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.ListPlugins(ctx, args...)
	})
}

func newPluginLogsCommand() *cobra.Command {
	var follow bool
	cmd := adminCommand(&cobra.Command{
		Use:   "logs NAME",
		Short: "Show what a plugin has printed lately, and its failures with their stacks",
		Args:  arguments(1, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.PluginLog(ctx, args[0], follow)
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new lines")
	return cmd
}

func newPluginRollbackCommand() *cobra.Command {
	return adminCommand(&cobra.Command{
		Use:   "rollback NAME[@HASH]",
		Short: "Switch a plugin and its topics to the version before, or to the one named",
		Args:  arguments(1, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.RollBackPlugin(ctx, args[0])
	})
}

func newPluginRemoveCommand() *cobra.Command {
	return adminCommand(&cobra.Command{
		Use:   "remove NAME[@HASH]",
		Short: "Delete a plugin, or one earlier version, unless a topic or a default uses it",
		Args:  arguments(1, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.RemovePlugin(ctx, args[0])
	})
}
