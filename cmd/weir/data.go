package main

import (
	"context"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/config"
)

// offlineCommand gives cmd --data-dir and --json.
func offlineCommand(cmd *cobra.Command, run func(output cli.Output, dir string, args []string) error) *cobra.Command {
	dir, output := config.DefaultDataDir, outputFlag(cmd)
	cmd.Flags().Func("data-dir", "the broker's data is in `DIR` (default ./"+dir+")", setNonEmpty(&dir))
	cmd.RunE = func(_ *cobra.Command, args []string) error { return run(output(), dir, args) }
	return cmd
}

func newDataCommand() *cobra.Command {
	verify := offlineCommand(&cobra.Command{
		Use:   "verify",
		Short: "Check every stored byte, and say what a repair would do; changes nothing",
		Args:  arguments(0, 0),
	}, func(output cli.Output, dir string, _ []string) error { return output.VerifyData(dir) })
	repair := offlineCommand(&cobra.Command{
		Use:   "repair",
		Short: "Give up what is damaged, keeping a copy, and put its partitions back in service",
		Args:  arguments(0, 0),
	}, func(output cli.Output, dir string, _ []string) error { return output.RepairData(dir) })
	return commandGroup("data", "Check and repair the data of a stopped broker", verify, repair)
}

func newBackupCommand() *cobra.Command {
	return adminCommand(&cobra.Command{
		Use:   "backup FILE",
		Short: "Save a consistent copy of a running broker in FILE, or - for standard output",
		Args:  arguments(1, 1),
	}, func(ctx context.Context, remote cli.Remote, args []string) error { return remote.Backup(ctx, args[0]) })
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new data directory from the backup in FILE, or - for standard input",
		Args:  arguments(1, 1),
	}
	return offlineCommand(cmd, func(output cli.Output, dir string, args []string) error {
		return output.Restore(args[0], dir, cmd.InOrStdin())
	})
}
