package route

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"weir/core/policy"
	"weir/sdk"
)

type countingPartitioner struct {
	policy.Partitioner
	asked atomic.Int64
}

func (c *countingPartitioner) Place(ask *policy.Placement) error {
	c.asked.Add(int64(len(ask.Keys)))
	for i, key := range ask.Keys {
		ask.Answers[i] = int32(sdk.JavaPartition(key, int(ask.Partitions)))
	}
	return nil
}

func TestAMemoGivesThePluginsAnswersAndSparesMostCalls(t *testing.T) {
	const workers, rounds, batch = 3, 600, 100
	plugin := &countingPartitioner{}
	remembering := &Router{Mapping: Mapping{Active: 1000}, Partitioner: plugin, Memo: NewMemo(1000)}
	plain := &Router{Mapping: remembering.Mapping, Partitioner: &countingPartitioner{}}
	var all sync.WaitGroup
	for worker := range uint64(workers) {
		all.Go(func() {
			random, p := rand.New(rand.NewPCG(worker, 0)), &placer{}
			for lane := range int32(rounds) {
				keys := [][]byte{nil, {}}
				for len(keys) < batch {
					keys = append(keys, []byte(strconv.Itoa(random.IntN(3000))))
				}
				got, want := make([]Destination, batch), make([]Destination, batch)
				if p.recall(remembering, lane, keys, got) != nil || p.place(plain, lane, keys, want) != nil || !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
					return
				}
			}
		})
	}
	all.Wait()
	if asked := plugin.asked.Load(); asked > workers*rounds*batch/4 {
		t.Errorf("the plugin was asked about %d of %d keys", asked, workers*rounds*batch)
	}
}
