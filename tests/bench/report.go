package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

// unit says what a row's scores mean.
type unit struct {
	name         string
	lessIsBetter bool
	score        func(sample) float64 // nil for the measures of size
	format       func(float64) string
}

var (
	perCPUSecond = unit{"records per broker CPU-s", false,
		func(s sample) float64 { return float64(s.Records) / s.CPUSeconds }, formatThousands}
	perSecond = unit{"records a second", false,
		func(s sample) float64 { return float64(s.Records) / s.Seconds }, formatThousands}
	tailLatency    = unit{"p99 delay", true, func(s sample) float64 { return s.P99Seconds }, formatSeconds}
	waitingTime    = unit{"time", true, nil, formatSeconds}
	residentMemory = unit{"resident memory", true, nil, func(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }}
)

// MarshalText gives the unit's name in the JSON report.
func (u unit) MarshalText() ([]byte, error) { return []byte(u.name), nil }

// merit turns a score into a number of which more is better.
func (u unit) merit(score float64) float64 {
	if u.lessIsBetter {
		return 1 / score
	}
	return score
}

func (u unit) medianOf(samples []sample) float64 {
	var scores []float64
	for _, s := range samples {
		scores = append(scores, u.score(s))
	}
	return median(scores)
}

// formatRatio rounds down, so that a miss never reads as the goal.
func formatRatio(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("%.0fx", math.Floor(ratio))
	}
	return fmt.Sprintf("%.2fx", math.Floor(ratio*100)/100)
}

func formatThousands(n float64) string {
	if n < 1e3 {
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.1f k", n/1e3)
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds < 1e-3:
		return fmt.Sprintf("%.0f us", seconds*1e6)
	case seconds < 1:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

// row is the outcome of one workload or measure. Its maps go by broker name.
type row struct {
	Name              string
	Unit              unit
	Goal              float64
	Bounded           bool   `json:",omitempty"` // Goal is a score of Weir's, and not a ratio
	Shape             *shape `json:",omitempty"`
	Scores            map[string][]float64
	Samples           map[string][]sample `json:",omitempty"`
	Details           map[string]string   `json:",omitempty"`
	KafkaStillWarming bool                `json:",omitempty"`
	Failure           string              `json:",omitempty"`
	Medians           map[string]float64
	Ratio             float64 `json:",omitempty"` // how many times better Weir is
}

func newRow(name string, u unit, goal float64) row {
	return row{
		Name: name, Unit: u, Goal: goal, Scores: map[string][]float64{}, Samples: map[string][]sample{},
		Details: map[string]string{}, Medians: map[string]float64{},
	}
}

func (r *row) note(broker string, score float64) {
	r.Scores[broker] = append(r.Scores[broker], score)
	progress("%s, %s: %s", r.Name, broker, r.Unit.format(score))
}

// conclude works out the medians and their ratio. A row that failed gets neither.
func (r *row) conclude(failure error) {
	if failure != nil {
		r.Failure = failure.Error()
		return
	}
	for broker, scores := range r.Scores {
		r.Medians[broker] = median(scores)
	}
	if len(r.Medians) == 2 {
		r.Ratio = r.Unit.merit(r.Medians[weirName]) / r.Unit.merit(r.Medians[kafkaName])
	}
}

func median(scores []float64) float64 {
	sorted := slices.Sorted(slices.Values(scores))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r *row) cells() []string {
	if r.Bounded {
		goal, met := r.verdictOnBound()
		return []string{r.Name, r.Unit.name, "", r.cell(weirName), "", goal, met}
	}
	ratio, met := "", ""
	switch {
	case r.Failure != "":
		met = "failed"
	case r.Ratio > 0:
		ratio, met = formatRatio(r.Ratio), "no"
		if r.Ratio >= r.Goal {
			met = "yes"
		}
	}
	return []string{r.Name, r.Unit.name, r.cell(kafkaName), r.cell(weirName), ratio, fmt.Sprintf("%gx", r.Goal), met}
}

func (r *row) line() string { return "| " + strings.Join(r.cells(), " | ") + " |" }

func (r *row) cell(broker string) string {
	middle, ok := r.Medians[broker]
	if !ok {
		return ""
	}
	text := r.Unit.format(middle)
	if detail := r.Details[broker]; detail != "" {
		text += " (" + detail + ")"
	}
	if broker == kafkaName && r.KafkaStillWarming {
		text += " †"
	}
	return text
}

type report struct {
	Hardware  string
	Kafka     string   // its version
	Arguments []string // of this command
	Rows      []row
}

func (r report) markdown() string { return table(r.Kafka, r.Rows, provenance(r.Arguments, r.Hardware)) }

func table(kafkaVersion string, rows []row, footnote string) string {
	var text strings.Builder
	text.WriteString("| Workload | Score | Kafka " + kafkaVersion + " | Weir | Ratio | Goal | Met |\n")
	text.WriteString("| --- | --- | ---: | ---: | ---: | ---: | --- |\n")
	for _, row := range rows {
		text.WriteString(row.line() + "\n")
	}
	text.WriteString(footnote)
	if slices.ContainsFunc(rows, func(r row) bool { return r.KafkaStillWarming }) {
		text.WriteString("\n† Kafka's warm-up ended before its score had levelled, so the ratio may flatter Weir. Raise `-warm`.\n")
	}
	return text.String()
}

func provenance(args []string, hardware string) string {
	return provenanceOfAll([][]string{args}, hardware)
}

func provenanceOfAll(runs [][]string, hardware string) string {
	var commands []string
	for _, args := range runs {
		commands = append(commands, "`"+strings.Join(append([]string{"go run ./tests/bench"}, args...), " ")+"`")
	}
	return fmt.Sprintf("\nMeasured with %s on %s.\n", strings.Join(commands, ", then "), hardware)
}

func writeJSON(path string, figures any) error {
	text, err := json.MarshalIndent(figures, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
