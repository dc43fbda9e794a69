package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

// UnmarshalText finds a unit by its name in a JSON report.
func (u *unit) UnmarshalText(name []byte) error {
	for _, l := range allListings() {
		if l.unit.name == string(name) {
			*u = l.unit
			return nil
		}
	}
	return fmt.Errorf("no row is scored in %q", name)
}

// results are the reports of several commands.
type results []report

func readResults(paths []string) (results, error) {
	all := make(results, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &all[i]); err != nil {
			return nil, fmt.Errorf("%s is not what -json writes for a comparison: %w", path, err)
		}
		if all[i].Kafka != all[0].Kafka || all[i].Hardware != all[0].Hardware {
			return nil, fmt.Errorf("%s and %s differ in their hardware or their version of Kafka", paths[0], path)
		}
	}
	return all, nil
}

// groupedRow is a row and the name of its group.
type groupedRow struct {
	row
	group string
}

// latest has each row from the last report that holds it, group by group.
func (all results) latest() (rows []groupedRow) {
	for _, l := range allListings() {
		for _, r := range slices.Backward(all) {
			if i := slices.IndexFunc(r.Rows, func(r row) bool { return r.Name == l.name }); i >= 0 {
				rows = append(rows, groupedRow{r.Rows[i], l.group})
				break
			}
		}
	}
	return rows
}

func (all results) markdown() string {
	var rows []row
	for _, r := range all.latest() {
		rows = append(rows, r.row)
	}
	var commands [][]string
	for _, r := range all {
		commands = append(commands, r.Arguments)
	}
	return table(all[0].Kafka, rows, provenanceOfAll(commands, all[0].Hardware))
}

// reportResults draws the chart of earlier runs, and prints their table.
func reportResults(chartPath string, paths []string) error {
	all, err := readResults(paths)
	if err != nil {
		return err
	}
	picture, err := chart(all[0].Kafka, all.latest())
	if err != nil {
		return err
	}
	fmt.Print(all.markdown())
	return os.WriteFile(chartPath, picture, 0o644)
}
