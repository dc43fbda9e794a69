package main

import (
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLaterResultsReplaceEarlierOnesInTableAndChart(t *testing.T) {
	scored := func(name string, goal, weir float64) row {
		r := newRow(name, perSecond, goal)
		r.Scores[kafkaName], r.Scores[weirName] = []float64{1000}, []float64{weir}
		r.conclude(nil)
		return r
	}
	dir := t.TempDir()
	first, second, picture := filepath.Join(dir, "1.json"), filepath.Join(dir, "2.json"), filepath.Join(dir, "chart.svg")
	for path, rows := range map[string][]row{first: {scored("commits", 1, 250), scored("keyed", 2, 9000)}, second: {scored("keyed", 2, 4000)}} {
		if err := writeJSON(path, report{Kafka: "<4>", Rows: rows}); err != nil {
			t.Fatal(err)
		}
	}
	all, err := readResults([]string{first, second})
	if err != nil {
		t.Fatal(err)
	}
	want := "| keyed | records a second | 1.0 k | 4.0 k | 4.00x | 2x | yes |\n| commits | records a second | 1.0 k | 250 | 0.25x | 1x | no |\n\n"
	if !strings.Contains(all.markdown(), want) {
		t.Errorf("no %q in\n%s", want, all.markdown())
	}
	if err := run(t.Context(), []string{"-chart", picture, first, second}); err != nil {
		t.Fatal(err)
	}

	type box struct {
		Class string  `xml:"class,attr"`
		X     float64 `xml:"x,attr"`
		Width float64 `xml:"width,attr"`
	}
	var drawn struct {
		Boxes []box `xml:"rect"`
	}
	text, _ := os.ReadFile(picture)
	if err := xml.Unmarshal(text, &drawn); err != nil {
		t.Fatal(err)
	}
	last := drawn.Boxes[len(drawn.Boxes)-4:]
	won, goal, lost := last[0], last[1], last[2]
	near := func(a, b float64) bool { return math.Abs(a-b) < 0.5 }
	// On a logarithmic scale 4x and 0.25x are equally long, and 2x is half way to 4x.
	if won.Class != "met" || lost.Class != "missed" || !near(won.Width, lost.Width) || !near(lost.X+lost.Width, won.X) ||
		!near(goal.X+goal.Width/2, won.X+won.Width/2) {
		t.Errorf("the bars and goals are %+v", last)
	}
}

func TestSamplesCountForTheInnermostLock(t *testing.T) {
	const rule = "-----------+-------\n"
	traces := "Type: cpu\n" + rule + "  30ms   write\n  " + underWriteTurn + "\n  " + underSyncTurn + "\n" +
		rule + "  1010ms   " + underSyncTurn + " (inline)\n" + rule + "  500ms   " + underSyncTurn + "Forgotten\n" + rule
	got, err := secondsUnder(lockedFunctions, traces)
	if err != nil || len(got) != 2 || got[underWriteTurn] != 0.03 || got[underSyncTurn] != 1.01 {
		t.Errorf("%v, %v", got, err)
	}
	work := serialWork{"w", 10, map[string]float64{underTopicLock: 1.5, underWriteTurn: 0.75, underSyncTurn: 0.25}}
	if want := "| w | 10.0 | 15.0% | 0.0% | 7.5% | 2.5% | 25.0% | 4.0 | 10.0% | 10.0 |"; work.line() != want {
		t.Errorf("got %s, want %s", work.line(), want)
	}
}

func TestNewKeysNeverRepeatAndStayOnTheirLanes(t *testing.T) {
	s := shape{Partitions: 61, Connections: 1, Batches: 61, Records: 70, ValueBytes: 100, Codec: "none"}
	f := newFrame("events", identity{7, 0}, mustLoad(t, s)[0][0], effectsByLength{})
	java, seen, sequences := javaHash.ForTopic(""), map[string]bool{}, slices.Repeat([]int32{5}, s.Partitions)
	const passes = 3
	for range passes {
		f.rekey()
		f.stamp(sequences)
		for _, p := range decodeFrame(t, f) {
			for _, r := range decodeRecords(t, p.Records) {
				if seen[string(r.Key)] = true; java.Partition(r, s.Partitions) != int(p.Partition) {
					t.Fatalf("key %x does not belong on lane %d", r.Key, p.Partition)
				}
			}
		}
	}
	if want := passes * s.Batches * s.Records; len(seen) != want {
		t.Errorf("%d distinct keys, want %d", len(seen), want)
	}
}
