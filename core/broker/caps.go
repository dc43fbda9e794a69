package broker

import (
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/policy"
)

const (
	// wholeSegments is the bundled retention policy that sets no cap, and leaves the size of segments to segment.bytes.
	wholeSegments = "kafka"

	// Any other policy may move the log start into a segment, whose file goes only when all of it can. So a segment then
	// takes a share of its partition's size or cap, and that bounds the disk that deleted records still use.
	segmentsPerPartition = 8
	smallSegmentBytes    = 1 << 20
	smallestSegmentBytes = 16 << 10

	// freeingPause lets one checkpoint free the files of many deletions.
	freeingPause = time.Second
)

// caps is what a topic's retention policy last said of the partitions that have been written to. None of it is stored:
// the first write after a start, a change or a sweep asks again. The topic's lock guards it.
type caps struct {
	view       *topicView
	partitions map[int32]*fill
	freeing    atomic.Bool
}

// fill is a partition's size and its cap, or 0 for none.
type fill struct{ bytes, capBytes int64 }

// checkCap refuses a write to a partition that is at its cap. It asks the policy each time before it does, so a commit
// that makes room counts at once. It needs the topic's lock.
func (b *Broker) checkCap(t *topic, view *topicView, number int32, now time.Time) error {
	c, retention := &t.caps, view.policies.retention
	if c.view != view {
		c.view, c.partitions = view, nil
	}
	if retention.name == wholeSegments {
		return nil
	}
	if known := c.partitions[number]; known != nil && (known.capBytes == 0 || known.bytes < known.capBytes) {
		return nil
	}
	if t.gone.Load() || retention.rests(now) {
		return nil
	}
	var effect policy.Effect
	err := b.askRetention(view, view.config, retention.policy, view.partitions[number:number+1], func(_ int32, e policy.Effect) { effect = e })
	if err != nil {
		b.retentionFailed(view, err)
		return nil
	}
	if effect.To > effect.From {
		b.trimNow(t, number, effect.To)
	}
	if c.partitions == nil {
		c.partitions = map[int32]*fill{}
	}
	c.partitions[number] = &fill{bytes: effect.KeptBytes, capBytes: effect.CapBytes}
	if !effect.Full {
		return nil
	}
	return fault.New(kerr.PolicyViolation, "partition %d of topic %s is full: it holds %d bytes, and its retention policy %s caps it at %d. "+
		"Let its consumers catch up and commit, or raise the cap", number, view.Name, effect.KeptBytes, retention.name, effect.CapBytes)
}

// trimNow raises a log start in the middle of an append. It needs the topic's lock.
func (b *Broker) trimNow(t *topic, number int32, start int64) {
	b.submitEdit(t, &edit{Of: &t.id, Starts: map[int32]int64{number: start}})
	t.view.Load().partitions[number].tailOf = 0 // the newest segment may be gone
	if b.store.HasRetired() && t.caps.freeing.CompareAndSwap(false, true) {
		b.tasks.after(freeingPause, func() {
			t.caps.freeing.Store(false)
			b.checkpointSoon()
		})
	}
}

// charge counts bytes towards a partition's cap, and returns the size at which it starts a new segment.
func (c *caps) charge(number int32, bytes, segmentBytes int64) int64 {
	known := c.partitions[number]
	if known == nil {
		return segmentBytes
	}
	known.bytes += bytes
	limit := max(known.bytes/segmentsPerPartition, smallSegmentBytes)
	if known.capBytes > 0 {
		limit = min(limit, max(known.capBytes/segmentsPerPartition, smallestSegmentBytes))
	}
	return min(limit, segmentBytes)
}
