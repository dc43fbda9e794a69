package main

import (
	"errors"

	"github.com/spf13/cobra"

	"weir/config"
	"weir/node"
)

func newConfigCommand() *cobra.Command {
	var flags config.Flags
	check := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a configuration file as `weir serve` would, and change nothing",
		Long: "Check a configuration file as `weir serve` would with the same flags, and change nothing.\n" +
			"It is tried on an empty broker in memory, so a plugin that it names must be bundled or in the plugin directory.",
		Example: "  weir config check broker.toml",
		Args: cobra.MatchAll(arguments(1, 1), func(_ *cobra.Command, args []string) error {
			if flags.Path = args[0]; flags.Path == "" {
				return errors.New("FILE cannot be empty")
			}
			return nil
		}),
	}
	overrideFlags(check, &flags)
	output := outputFlag(check)
	check.RunE = func(cmd *cobra.Command, _ []string) error {
		checked, err := node.Check(cmd.Context(), flags)
		if err != nil {
			return err
		}
		return output().ShowConfig(flags.Path, checked)
	}
	return commandGroup("config", "Check a configuration file", check)
}
