package main

import (
	"context"
	"fmt"
	"math"
	"strings"
)

// reportHomes measures a table of homes at each size, and prints a Markdown table with a column for each.
func (b *bench) reportHomes(ctx context.Context, hardware string, args []string) error {
	var sizes []homesFigures
	for _, keys := range b.homes {
		figures, err := b.measureHomes(ctx, keys)
		if err != nil {
			return err
		}
		sizes = append(sizes, figures)
	}
	fmt.Print(homesMarkdown(sizes), provenance(args, hardware))
	if b.jsonPath == "" {
		return nil
	}
	return writeJSON(b.jsonPath, sizes)
}

func homesMarkdown(sizes []homesFigures) string {
	var text strings.Builder
	line := func(name, goal string, cell func(homesFigures) string) {
		text.WriteString("| " + name + " | " + goal + " |")
		for _, figures := range sizes {
			text.WriteString(" " + cell(figures) + " |")
		}
		text.WriteString("\n")
	}
	megabytes := residentMemory.format
	line("Measure", "Goal", func(f homesFigures) string { return fmt.Sprintf("%.0f keys", f.Keys) })
	line("---", "---", func(homesFigures) string { return "---:" })
	line("Table, bytes a key", "at most 16", func(f homesFigures) string { return fmt.Sprintf("%.1f", f.TableBytes/f.Keys) })
	line("Table, on disk / mapped", "all mapped", func(f homesFigures) string { return megabytes(f.TableBytes) + " / " + megabytes(f.MappedBytes) })
	line("Anonymous memory, before / after the cut / after the load", "", func(f homesFigures) string {
		return megabytes(f.HeapBefore) + " / " + megabytes(f.HeapAfterCut) + " / " + megabytes(f.HeapUnderLoad)
	})
	line("Build, records a second", "at least 2000 k", func(f homesFigures) string {
		return formatThousands(f.Keys/f.BuildSeconds) + " (" + formatSeconds(f.BuildSeconds) + ")"
	})
	line("A producer's longest wait, before the change", "", func(f homesFigures) string { return formatSeconds(f.QuietWaitSeconds) })
	line("A producer's longest wait, during it", "at most 50 ms", func(f homesFigures) string { return formatSeconds(f.CutWaitSeconds) })
	for _, u := range []unit{perSecond, perCPUSecond} {
		line("Batches split either way, "+u.name, "at least 70%", func(f homesFigures) string { return f.Librdkafka.cell(u) })
		line("Batches whole until the growth, "+u.name, "at least 70%", func(f homesFigures) string { return f.Java.cell(u) })
	}
	return text.String()
}

// cell gives the median score with the table as a share of that without, rounded down.
func (c tableCost) cell(u unit) string {
	with, without := u.medianOf(c.With), u.medianOf(c.Without)
	return fmt.Sprintf("%.0f%% (%s of %s)", math.Floor(100*with/without), u.format(with), u.format(without))
}
