package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write the generated part of docs/commands.md")

const (
	manualPath = "../../docs/commands.md"
	marker     = "<!-- The rest is generated: go test ./cmd/weir -update -->\n"
)

func TestManualListsEveryCommandAndFlag(t *testing.T) {
	t.Setenv("WEIR_TLS", "") // it would pass for a default
	page, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(page), marker)
	want := head + marker + reference(newRootCommand())
	if *update {
		if err := os.WriteFile(manualPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/commands.md is stale: run `go test ./cmd/weir -update`")
	}
}

// leaves returns the commands that do something, in the order of the help.
func leaves(cmd *cobra.Command) (all []*cobra.Command) {
	if !cmd.HasSubCommands() {
		return []*cobra.Command{cmd}
	}
	for _, child := range cmd.Commands() {
		all = append(all, leaves(child)...)
	}
	return all
}

func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString("\n| Command | What it does |\n| --- | --- |\n")
	for _, cmd := range leaves(root) {
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", cmd.CommandPath(), strings.ReplaceAll(cmd.CommandPath(), " ", "-"), cell(cmd.Short))
	}
	shared := slices.Concat(flagRows(kafkaCommand(&cobra.Command{}, nil)), flagRows(adminCommand(&cobra.Command{}, nil)))
	slices.Sort(shared)
	page.WriteString("\n## Common flags\n" + flagTable(slices.Compact(slices.Clone(shared))))
	for _, cmd := range leaves(root) {
		fmt.Fprintf(&page, "\n## %s\n\n    %s\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short+"."))
		var own, common []string
		for _, row := range flagRows(cmd) {
			if slices.Contains(shared, row) {
				common = append(common, "`"+strings.Fields(strings.Split(row, "`")[1])[0]+"`")
			} else {
				own = append(own, row)
			}
		}
		page.WriteString(flagTable(own))
		if len(common) > 0 {
			fmt.Fprintf(&page, "\n[Common flags](#common-flags): %s.\n", strings.Join(common, ", "))
		}
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n  %s\n", strings.ReplaceAll(cmd.Example, "\n", "\n  "))
		}
	}
	return page.String()
}

func flagTable(rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n| --- | --- |\n" + strings.Join(rows, "")
}

func flagRows(cmd *cobra.Command) (rows []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := "`" + strings.TrimSpace("--"+f.Name+" "+value) + "`"
		if f.Shorthand != "" {
			name += ", `-" + f.Shorthand + "`"
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + strings.Trim(strconv.Quote(f.DefValue), `"`) + ")"
		}
		if !f.Hidden {
			rows = append(rows, "| "+cell(name)+" | "+cell(usage)+" |\n")
		}
	})
	return rows
}

func cell(text string) string { return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(text) }
