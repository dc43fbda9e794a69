package main

import (
	"errors"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/plugins/dryrun"
)

// mostTriedPartitions is the broker's own default limit.
const mostTriedPartitions = 1_000_000

func newPluginTestCommand() *cobra.Command {
	var trial cli.PluginTrial
	cmd := &cobra.Command{
		Use:   "test FILE",
		Short: "Check a module as a broker would, and show what it does with sample records",
		Long: "Check a module as a broker would, and show what it does with sample records. No broker is needed.\n" +
			"In place of FILE, the name of a bundled policy tries that.",
		Example: "  weir plugin test mine.wasm\n  weir plugin test mine.wasm --partitions 4 --to 6 --param vip=acme\n" +
			"  weir plugin test mine.wasm --topic orders",
	}
	flags := cmd.Flags()
	flags.Func("param", "give the plugin a parameter, as `NAME=VALUE`; may be repeated", trial.Param)
	flags.Func("input", "read records from `FILE`, or - for standard input: one a line, as KEY[<tab>VALUE[<tab>HEADER=VALUE]...]", setNonEmpty(&trial.Input))
	flags.Func("topic", "read the latest records of `TOPIC` from --broker", setNonEmpty(&trial.Topic))
	flags.IntVar(&trial.Limit, "records", 100_000, "how many records to generate, or to read at most")
	flags.Int32Var(&trial.Partitions, "partitions", 0, "a partitioner's partition count (default: the topic's, or 8)")
	flags.Int32Var(&trial.Resized, "to", 0, "the count that it then changes to (default: twice as many)")
	flags.BoolVar(&trial.All, "all", false, "give every partition a row of its own")
	broker, output := addressFlag(cmd, cli.KafkaListener), outputFlag(cmd)
	login := loginFlags(cmd)
	counts := cobra.MatchAll(inRange("partitions", &trial.Partitions, 1, mostTriedPartitions),
		inRange("to", &trial.Resized, 1, mostTriedPartitions), inRange("records", &trial.Limit, 1, dryrun.MaxRecords))
	cmd.Args = cobra.MatchAll(arguments(1, 1), counts, func(*cobra.Command, []string) error {
		switch {
		case trial.Topic != "" && trial.Input != "":
			return errors.New("give either --topic or --input")
		case trial.Topic == "" && flags.Changed("broker"):
			return errors.New("--broker is only for reading a topic: give --topic too")
		}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		trial.Module, trial.Broker, trial.Login, trial.Stdin = args[0], *broker, *login, cmd.InOrStdin()
		return output().TryPlugin(cmd.Context(), trial)
	}
	return cmd
}
