package commands

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cli"
	"weir/core/broker"
	"weir/core/route"
	"weir/tests/harness"
)

func keysOf(shares []route.Share) (keys []int64) {
	for _, share := range shares {
		keys = append(keys, share.Keys)
	}
	return keys
}

func TestEachChangeDoesWhatItsPlanSaid(t *testing.T) {
	const keys = 600
	r := start(t)
	r.CreateTopic("t", 4)
	r.send("t", keys, "first")
	before := r.places("t", "first")
	for _, step := range []struct {
		command, change, shape string
		moves                  bool
		used                   int
	}{
		{"grow", "6 partitioner=sticky", "6 partitions, routed by sticky", false, 4},
		{"grow", "9 --partitioner spread", "9 partitions, routed by spread", true, 7},
		{"set", "partitions.active=3", "9 partitions (3 active), routed by spread", true, 3},
		{"grow", "10", "10 partitions, routed by spread", true, 10},
		{"set", "partitioner=murmur2", "10 partitions, routed by murmur2", true, 10},
		{"grow", "11 partitioner=none", "11 partitions, not routed", true, 11},
	} {
		generation := r.describe("t").Current().Number
		plan := decoded[broker.Plan](r, "topic plan t "+step.change)
		r.says("topic "+step.command+" t "+step.change, step.shape)
		if now := r.describe("t").Current().Number; now != generation+1 {
			t.Errorf("%s: generation %d follows %d", step.change, now, generation)
		}
		r.send("t", keys, step.change)
		after, moved := r.places("t", step.change), int64(0)
		for key, partition := range after {
			if before[key] != partition {
				moved++
			}
		}
		f := plan.Keys
		if f.Keys != keys || len(after) != keys || f.Moved != moved || (moved > 0) != step.moves {
			t.Errorf("%s: %d of %d keys moved, and the plan said %d of %d", step.change, moved, len(after), f.Moved, f.Keys)
		}
		if was, is := keysOn(before, len(f.Before)), keysOn(after, len(f.After)); !slices.Equal(was, keysOf(f.Before)) || !slices.Equal(is, keysOf(f.After)) {
			t.Errorf("%s: keys went from %v to %v, and the plan said %v to %v", step.change, was, is, keysOf(f.Before), keysOf(f.After))
		}
		if used := slices.Compact(slices.Sorted(maps.Values(after))); len(used) != step.used {
			t.Errorf("%s: the keys are on partitions %v", step.change, used)
		}
		before = after
	}
	r.says("topic describe t", "sticky 6", "spread 3 - 3 partitions", "murmur2 10")
}

func TestOnlyNoneEndsRouting(t *testing.T) {
	r := start(t)
	r.says("topic create t 4 partitioner=sticky partitions.active=1")
	lane := kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(func(string) func(*kgo.Record, int) int {
		return func(*kgo.Record, int) int { return 2 }
	}))
	r.fails(cli.ExitFailed, "topic unset t partitioner", "partitioner=none")
	r.fails(cli.ExitFailed, "topic grow t 4", "weir topic set t partitions.active=4")
	r.send("t", 50, "routed", lane)
	r.says("topic describe t", "3 0 0 0 0 B 0 inactive")
	r.says("topic plan t retention.ms=1d", "makes no cut")
	r.says("topic plan t partitioner=none", "every key is treated as moved")
	r.says("topic set t partitioner=none", "4 partitions, not routed", "partitions.active 0 built in")
	r.send("t", 50, "free", lane)
	if _, ends := r.Bounds("t"); !slices.Equal(ends, []int64{50, 0, 50, 0}) {
		t.Errorf("the partitions end at %v", ends)
	}
}

func TestAdoptingARoundRobinTopicKeepsItBalanced(t *testing.T) {
	const keys = 401 // so that each round puts a key on another partition
	r := start(t)
	r.CreateTopic("t", 4)
	producer := r.Client(kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	for range 4 {
		r.sendBy(producer, "t", keys, "before")
	}
	text := r.run(0, "topic plan t partitioner=sticky").stdout
	if wantPhrases(t, text, "401 of 401 keys would move", "several partitions now", "25.0% ####"); !strings.HasPrefix(text, "Warning: these producers") {
		t.Error("the plan does not begin with the round-robin producer")
	}
	plan := decoded[broker.Plan](r, "topic plan t 5 partitioner=sticky")
	for partition, share := range plan.Keys.Before {
		if share.Records != keys {
			t.Errorf("the plan gives partition %d %d records, and it has %d", partition, share.Records, keys)
		}
	}
	wantPhrases(t, r.run(0, "topic grow t 5 partitioner=sticky").stderr, "cannot be aligned", "producer ")
	r.sendBy(producer, "t", keys, "after")
	r.sendBy(producer, "t", keys, "later")
	after := r.places("t", "after")
	if !maps.Equal(after, r.places("t", "later")) {
		t.Error("keys still wander")
	}
	if counts := keysOn(after, 5); slices.Min(counts) < keys/10 || !slices.Equal(counts, keysOf(plan.Keys.After)) {
		t.Errorf("the partitions have %v keys, and the plan said %v", counts, keysOf(plan.Keys.After))
	}
	r.says("topic describe t", "kgo 127.0.0.1 custom", "cannot be aligned")
	wantPhrases(t, r.run(0, "topic grow t 6").stderr, "cannot be aligned", "client kgo on 127.0.0.1")
}

// A doubling leaves no proof that a lane has drained, so its holds last for lane.settle.ms, and the next cut waits for them.
func TestALongChangeShowsProgressAndOutlastsItsCommand(t *testing.T) {
	r := start(t)
	r.says("topic create t 2 partitioner=sticky lane.settle.ms=30000")
	producer := r.Client(kgo.MetadataMinAge(10 * time.Millisecond))
	r.sendBy(producer, "t", 200, "a")
	if stderr := r.run(0, "topic grow t 4").stderr; strings.Contains(stderr, "Warning") {
		t.Error("a stock producer was called custom")
	}
	r.says("topic describe t", "murmur2 2", "still on an old count")
	harness.Eventually(t, "records are held", func() bool {
		producer.ForceMetadataRefresh()
		r.sendBy(producer, "t", 200, "b")
		return r.describe("t").HeldRecords > 0
	})
	r.fails(cli.ExitUnfinished, "topic set t partitioner=spread --timeout 1ms", "the work goes on")
	r.says("topic describe t", "A change is under way", "Held until")
	r.says("topic list", "changing")

	progress := r.watch("topic set t partitioner=murmur2")
	await := func(phrase string) {
		t.Helper()
		for progress.Scan() {
			if t.Log(progress.Text()); strings.Contains(progress.Text(), phrase) {
				return
			}
		}
		t.Fatalf("the command never said %q", phrase)
	}
	await("held records to be stored, with 1 more change queued")
	r.says("topic delete t")
	await(`there is no topic "t"`)
}
