package compaction

import (
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestOnlyTheLastSegmentKeepsItsPreallocation(t *testing.T) {
	t.Parallel()
	const segmentBytes = 1 << 20
	b := start(t)
	b.CreateTopic("t", 1, "preallocate=true", "segment.bytes=1 MiB")
	producer := b.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	for range 2 {
		send(t, producer, keyed("t", "k", strings.Repeat("v", 600_000)))
	}
	topics, err := b.Kadm().ListTopics(harness.Context(t))
	harness.Must(t, err)
	b.Stop()
	var taken []int64
	for _, file := range segmentsOf(t, b, topics["t"].ID) {
		taken = append(taken, file.Sys().(*syscall.Stat_t).Blocks*512)
	}
	if len(taken) != 2 || taken[0] >= segmentBytes || taken[1] < segmentBytes {
		t.Errorf("the segments take %v bytes of disk", taken)
	}
}
