// Command weir is a broker that speaks the Kafka protocol, and the tools that manage it.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"weir/cli"
)

func main() {
	root, understood := newRootCommand(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	if err := root.Execute(); err != nil {
		if !understood {
			err = cli.Fail(cli.ExitUsage, "%w", err)
		}
		os.Exit(cli.Report(os.Stderr, err))
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "A Kafka-protocol broker whose topics grow without losing key order",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("weir {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(newServeCommand(), newTopicCommand(), newKeyCommand(), newHandoffCommand(), newPluginCommand(), newVersionCommand())
	root.AddCommand(newGroupCommand(), newDataCommand(), newBackupCommand(), newRestoreCommand())
	root.AddCommand(newUserCommand(), newACLCommand())
	root.AddCommand(newProduceCommand(), newConsumeCommand(), newBenchCommand(), newConfigCommand())
	return root
}
