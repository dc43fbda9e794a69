package broker

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/compact"
	"weir/core/log"
	"weir/core/route"
)

// changeAtRandom applies an entry of any kind to one of two topics.
func changeAtRandom(ts *topicSet, random *rand.Rand, now int64) error {
	name := []string{"a", "b"}[random.IntN(2)]
	t, err := ts.named(name)
	if err != nil {
		id := catalog.TopicID{byte(now), byte(now >> 8)}
		return ts.applyEdit(&edit{Topic: &catalog.Topic{Name: name, ID: id, Partitions: 2}, Generation: &route.Generation{}})
	}
	view := t.view.Load()
	number := random.Int32N(view.Partitions)
	end, e := view.partitions[number].log.Offsets().End, &edit{Of: &t.id}
	switch random.IntN(20) {
	case 0:
		e.Delete = true
	case 1, 2:
		grown := view.Topic
		grown.Partitions++
		next := &route.Generation{Number: int(now), Mapping: route.Mapping{WantsHomes: true}, Cut: []int64{now}}
		e = &edit{Topic: &grown, Generation: next, Growth: &route.Growth{From: view.Partitions}}
	case 3:
		e.Starts = map[int32]int64{number: end}
	case 4:
		e.Compacted = &compact.Step{Partition: number, State: &compact.State{Cleaned: end}}
	case 5:
		e.ExpireBefore, e.SpentGrowths = now-5, 1
	case 6:
		e.Readers = route.Readers{"g": {Released: int(now)}}
	case 7:
		e.ForgetReaders = []string{"g"}
	default:
		appended := someAppend()
		p := &appended.pieces[0]
		p.batch.Stamp(end, 0)
		p.partition, p.moved, appended.receipts[0].Lane, appended.millis = number, random.IntN(4) == 0, number, now
		t.applyAppend(appended, log.Stored, &commit.Ticket{})
		return nil
	}
	return ts.applyEdit(e)
}

func TestASnapshotOfTopicsIsOfTheMomentItWasFrozen(t *testing.T) {
	ts, random, now := emptyTopics(), rand.New(rand.NewPCG(1, 2)), int64(0)
	for round := range 1000 {
		want, finish := ts.Freeze()(), ts.Freeze()
		for range random.IntN(8) {
			now++
			if err := changeAtRandom(ts, random, now); err != nil {
				t.Fatal(err)
			}
		}
		if got := finish(); !bytes.Equal(got, want) {
			t.Fatalf("round %d: got %q, want %q", round, got, want)
		}
	}
}
