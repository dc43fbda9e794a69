package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"weir/core/policy"
	"weir/plugins/project"
)

func newPluginCommand() *cobra.Command {
	return commandGroup("plugin", "Write, test and manage WASM plugins",
		newPluginNewCommand(), newPluginBuildCommand(), newPluginTestCommand(), newPluginLoadCommand(),
		newPluginListCommand(), newPluginLogsCommand(), newPluginRollbackCommand(), newPluginRemoveCommand())
}

func newPluginNewCommand() *cobra.Command {
	var kind, language string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a plugin project into the new folder NAME",
		Args:  arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			if err := project.New(".", name, policy.Kind(kind), language); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(),
				"Wrote %[1]s/. Next:\n\n  cd %[1]s\n  weir plugin build\n  weir plugin test %[1]s.wasm\n  weir plugin load %[1]s.wasm\n", name)
			return err
		},
	}
	cmd.Flags().StringVar(&kind, "kind", string(policy.KindPartitioner), "what the plugin decides: partitioner, flush or retention")
	cmd.Flags().StringVar(&language, "lang", "go", "the language that it is written in: go, rust or c")
	return cmd
}

func newPluginBuildCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile the project in DIR, or in this folder, to NAME.wasm",
		Long: "Compile the project in DIR, or in this folder, to NAME.wasm, with go, cargo or clang.\n" +
			"A project that has no folder sdk gets a new copy of the SDK.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := project.Build(cmd.Context(), cmp.Or(append(args, ".")...), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Wrote", path)
			return err
		},
	}
}
