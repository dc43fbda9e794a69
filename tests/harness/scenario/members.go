package scenario

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/driver"
)

// MembersShare starts a group's second member once the first has every partition. Each must come to read half.
func MembersShare(t *testing.T, addr string, client driver.Driver) {
	t.Helper()
	s := newStage(t, addr, client)
	s.create(fewPartitions)
	prober := s.prober()
	var mu sync.Mutex
	readers := map[string][2]int{} // for each round of probes, how many each member read
	round := 0
	for member, want := range [][2]int{{fewPartitions, 0}, {fewPartitions / 2, fewPartitions / 2}} {
		await := s.consumeFromLatest(func(p driver.Placed) {
			mu.Lock()
			defer mu.Unlock()
			counts := readers[p.Value]
			counts[member]++
			readers[p.Value] = counts
		})
		await("the members to share the partitions", func() bool {
			round++
			probes := make([]*kgo.Record, fewPartitions)
			for partition := range probes {
				probes[partition] = &kgo.Record{Partition: int32(partition), Value: []byte(strconv.Itoa(round))}
			}
			harness.Must(t, prober.ProduceSync(harness.Context(t), probes...).FirstErr())
			time.Sleep(200 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			for _, counts := range readers {
				if counts == want {
					return true
				}
			}
			return false
		})
	}
}
