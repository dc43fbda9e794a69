package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/core/catalog"
)

// completionPatience is how long a press of Tab may wait for a broker.
const completionPatience = 5 * time.Second

// A nameSource asks a broker for the names of one kind of thing.
type nameSource func(context.Context) ([]string, error)

// completeAdmin completes the topics, groups, plugins and settings that a command of the HTTP listener takes.
func completeAdmin(cmd *cobra.Command, connect func(context.Context) (cli.Remote, error)) {
	topics, plugins := asking(connect, cli.Remote.TopicNames), asking(connect, cli.Remote.PluginNames)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		switch word := placeholder(cmd, len(args)); {
		case word == "FILE":
			return nil, cobra.ShellCompDirectiveDefault
		case word == "TOPIC" && cmd.Name() != "create":
			return offer(cmd, topics, typed)
		case word == "GROUP":
			return offer(cmd, asking(connect, cli.Remote.GroupNames), typed)
		case word == "NAME" && cmd.Parent().Name() == "plugin":
			return offer(cmd, plugins, typed)
		case word == "NAME=VALUE...":
			return offerSettings(typed)
		case word == "NAME...":
			return offer(cmd, asking(connect, func(remote cli.Remote, ctx context.Context) ([]string, error) {
				if forDefaults(cmd) {
					return remote.StoredDefaultNames(ctx)
				}
				return remote.StoredSettingNames(ctx, args[0])
			}), typed)
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeKafka completes the topic, and any --group, that a command of the Kafka listener takes.
func completeKafka(cmd *cobra.Command, connect func(context.Context) (cli.Kafka, error)) {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if placeholder(cmd, len(args)) != "TOPIC" {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return offer(cmd, asking(connect, cli.Kafka.TopicNames), typed)
	}
	// This fails only for a command without the flag.
	_ = cmd.RegisterFlagCompletionFunc("group", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(cmd, asking(connect, cli.Kafka.GroupNames), typed)
	})
}

// asking puts off connecting until the flags have been read.
func asking[Client any](connect func(context.Context) (Client, error), list func(Client, context.Context) ([]string, error)) nameSource {
	return func(ctx context.Context) ([]string, error) {
		client, err := connect(ctx)
		if err != nil {
			return nil, err
		}
		return list(client, ctx)
	}
}

// placeholder returns the word that stands for an argument in the usage line: NAME for the first of "remove NAME[@HASH]".
func placeholder(cmd *cobra.Command, index int) string {
	words := strings.Fields(strings.NewReplacer(" | ", "|", "[PARTITIONS]", "").Replace(cmd.Use))[1:]
	if forDefaults(cmd) {
		words = words[1:]
	}
	if strings.Contains(cmd.Use, "...") {
		index = min(index, len(words)-1)
	}
	if index >= len(words) {
		return ""
	}
	return strings.FieldsFunc(words[index], func(r rune) bool { return strings.ContainsRune("[]{}|", r) })[0]
}

// forDefaults reports whether --defaults stands in the place of the topic.
func forDefaults(cmd *cobra.Command) bool {
	given, _ := cmd.Flags().GetBool("defaults")
	return given
}

// offerSettings needs no broker. It leaves the cursor behind the "=".
func offerSettings(typed string) (offers []string, _ cobra.ShellCompDirective) {
	for _, setting := range catalog.Describe(catalog.Layers{}) {
		if strings.HasPrefix(setting.Name, typed) {
			offers = append(offers, setting.Name+"=")
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// offer has nothing, and says nothing, if no broker answers: an error would land in the middle of the user's line.
func offer(cmd *cobra.Command, source nameSource, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	names, _ := source(ctx)
	return slices.DeleteFunc(names, func(name string) bool {
		// A shell may expand what it is offered, so only a name of plain characters is.
		return !strings.HasPrefix(name, typed) || catalog.CheckTopicName(name) != nil
	}), cobra.ShellCompDirectiveNoFileComp
}
