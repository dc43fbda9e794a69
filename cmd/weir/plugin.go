package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"weir/config"
	"weir/core/policy"
	"weir/plugins"
	"weir/plugins/project"
	"weir/protocol/admin"
)

func newPluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "Write, build and load WASM plugins",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPluginNewCommand(), newPluginBuildCommand(), newPluginLoadCommand())
	return cmd
}

// oneArgument is cobra.ExactArgs(1) with a message that shows what is wanted.
func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("usage: %s", cmd.UseLine())
	}
	return nil
}

func newPluginNewCommand() *cobra.Command {
	var kind, language string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a plugin project into the new folder NAME",
		Args:  oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			if err := project.New(".", name, policy.Kind(kind), language); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(),
				"Wrote %[1]s/. Next:\n\n  cd %[1]s\n  weir plugin build\n  weir plugin load %[1]s.wasm\n", name)
			return err
		},
	}
	cmd.Flags().StringVar(&kind, "kind", string(policy.KindPartitioner), "the decision that the plugin makes")
	cmd.Flags().StringVar(&language, "lang", "go", "the language that it is written in")
	return cmd
}

func newPluginBuildCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile the project in DIR, or in this folder, to NAME.wasm",
		Args:  cobra.MaximumNArgs(1),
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

func newPluginLoadCommand() *cobra.Command {
	var name string
	client := admin.Client{Addr: config.DefaultAdmin}
	cmd := &cobra.Command{
		Use:   "load FILE",
		Short: "Check a module, store it in a running broker and switch its topics to it",
		Args:  oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			wasm, err := plugins.ReadModule(args[0])
			if err != nil {
				return err
			}
			loaded, err := client.LoadPlugin(cmd.Context(), cmp.Or(name, plugins.NameOf(args[0])), wasm)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), describeLoaded(loaded))
			return err
		},
	}
	cmd.Flags().Func("name", "load it as `NAME` (default: the file's name without .wasm)", setNonEmpty(&name))
	cmd.Flags().Func("admin", "the broker's HTTP `ADDR` (default "+config.DefaultAdmin+")", setNonEmpty(&client.Addr))
	return cmd
}

var settingFor = map[policy.Kind]string{
	policy.KindPartitioner: "partitioner",
	policy.KindFlush:       "flush.policy",
	policy.KindRetention:   "retention.policy",
}

func describeLoaded(p admin.Plugin) string {
	text := fmt.Sprintf("Loaded %s@%s, a %s plugin.\n", p.Name, p.Hash, p.Info.Kind)
	if p.Unchanged {
		text = fmt.Sprintf("%s@%s is already loaded.\n", p.Name, p.Hash)
	}
	if len(p.Topics) == 0 {
		return text + fmt.Sprintf("To use it, give a topic the setting %s=%s.\n", settingFor[p.Info.Kind], p.Name)
	}
	return text + "Topics that use it: " + strings.Join(p.Topics, ", ") + "\n"
}
