package commands

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/broker"
	"weir/core/home"
	"weir/tests/harness"
)

func TestALostTableOfHomesIsLearntAgain(t *testing.T) {
	t.Parallel()
	const keys = 5000 // enough for a file
	for name, spoil := range map[string]func(string) error{
		"missing": os.Remove,
		"damaged": func(file string) error { return os.Truncate(file, 600) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.says("topic create t 2 partitioner=sticky")
			r.send("t", keys, "before")
			r.says("topic grow t 5")
			r.Stop()
			files, err := filepath.Glob(filepath.Join(r.DataDir, home.Dir, "*"))
			if err != nil || len(files) != 1 {
				t.Fatalf("the tables are %v: %v", files, err)
			}
			harness.Must(t, spoil(files[0]))

			r.Restart()
			harness.Eventually(t, "a generation with new homes", func() bool { return r.describe("t").Current().Number == 2 })
			r.send("t", keys, "after")
			if before := r.places("t", "before"); len(before) != keys || !maps.Equal(before, r.places("t", "after")) {
				t.Error("some keys left their homes")
			}
			wantPhrases(t, r.Log(), "homes", filepath.Base(files[0]))
		})
	}
}

func TestAProducerIsNotTakenForAnotherThatARestartCutOff(t *testing.T) {
	r := start(t)
	r.says("topic create t 4 partitioner=sticky")
	r.send("t", 200, "by hand", kgo.DisableIdempotentWrite(), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	r.Restart()
	r.send("t", 200, "by hash", kgo.DisableIdempotentWrite())
	if producers := r.describe("t").Producers; !slices.ContainsFunc(producers, func(p broker.ProducerInfo) bool { return p.Hash == "murmur2" }) {
		t.Errorf("a producer with a stock hash cannot be aligned: %+v", producers)
	}
}
