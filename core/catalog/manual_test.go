package catalog

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

const (
	manualPath    = "../../docs/settings.md"
	updateCommand = "go test ./core/catalog -run TestManual -update"
	// generatedMark parts the page's prose, above it, from its tables.
	generatedMark = "<!-- The rest is generated: " + updateCommand + " -->\n"
)

var updateManual = flag.Bool("update", false, "rewrite the tables of docs/settings.md")

func TestManualIsCurrent(t *testing.T) {
	page, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), generatedMark)
	want := prose + generatedMark + manualTables()
	if *updateManual {
		if err := os.WriteFile(manualPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Fatalf("docs/settings.md is stale; run: %s", updateCommand)
	}
}

func manualTables() string {
	var page, fixedRows strings.Builder
	page.WriteString("\n## Topic settings\n\n")
	writeRows(&page, &fixedRows, topicSettings)
	page.WriteString("\n## Broker settings\n\nThese go under `[broker]` in the file, and change only with a restart.\n\n")
	writeRows(&page, &fixedRows, brokerSettings)
	page.WriteString("\n## Group settings\n\nSet these with `kafka-configs --entity-type groups`: see [Consumer groups](groups.md).\n\n")
	writeRows(&page, &fixedRows, groupSettings)
	page.WriteString("\n## Kafka settings with one value\n\nAny other value is refused.\n\n")
	page.WriteString("| Name | Value | Why |\n| --- | --- | --- |\n" + fixedRows.String())
	page.WriteString("\n## Kafka settings that are refused\n\n| Names | Why |\n| --- | --- |\n")
	for _, refusal := range refusals {
		fmt.Fprintf(&page, "| `%s` | %s. |\n", strings.Join(refusal.names, "`, `"), refusal.reason)
	}
	return page.String()
}

func writeRows[T any](page, fixedRows *strings.Builder, rows table[T]) {
	page.WriteString("| Name | Default | Takes | Meaning |\n| --- | --- | --- | --- |\n")
	for _, row := range rows {
		name := "`" + row.name + "`"
		if row.paramsOf != "" {
			name = "`" + row.name + "*`"
		}
		if row.synonym != "" {
			name += " (`" + row.synonym + "`)"
		}
		if row.field == nil {
			fmt.Fprintf(fixedRows, "| %s | `%s` | %s |\n", name, cmp.Or(row.builtIn, `""`), row.doc)
		} else {
			fmt.Fprintf(page, "| %s | %s | %s | %s |\n", name, readableDefault(row.builtIn, row.form), row.form.summary, row.doc)
		}
	}
}

func readableDefault(value string, f form) string {
	if value == "" {
		return "unset"
	}
	n, _ := strconv.ParseInt(value, 10, 64)
	for _, u := range f.units {
		if n > 0 && u.factor > 1 && n%u.factor == 0 {
			return fmt.Sprintf("`%s` (%d %s)", value, n/u.factor, u.name)
		}
	}
	return "`" + value + "`"
}
