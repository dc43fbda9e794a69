package bundled

import (
	"slices"

	"weir/sdk"
)

// queue deletes what every group has committed past. It ignores retention.ms and retention.bytes, whose defaults would
// drop records that nobody has read.
type queue struct {
	maxMillis, maxBytes int64
	dropUnread          bool
}

func setUpConsumed(p *sdk.Params) sdk.Policy {
	q := queue{
		maxMillis:  p.Int("max.ms", -1, "delete segments this many milliseconds old, read or not; -1 for no limit"),
		maxBytes:   p.Int("max.bytes", -1, "refuse producers while a partition holds this many bytes; -1 for no limit"),
		dropUnread: p.Bool("drop.unread", false, "at max.bytes, delete the oldest records instead of refusing producers"),
	}
	checkLimit(p, "max.ms", q.maxMillis)
	checkLimit(p, "max.bytes", q.maxBytes)
	if q.dropUnread && q.maxBytes < 0 {
		p.Refuse("drop.unread would do nothing without max.bytes")
	}
	return sdk.Retention{Retain: q.retain}
}

func (q queue) retain(p sdk.Partition) sdk.RetentionPlan {
	start := startOf(p, dropExpired(p.Segments, p.Now, q.maxMillis))
	if len(p.Committed) > 0 {
		start = max(start, min(slices.Min(p.Committed), p.End))
	}
	// An eighth is freed at a time, so that the broker need not ask again at the next write.
	if q.dropUnread && startForSize(p.Segments, q.maxBytes-1) > start {
		start = max(start, startForSize(p.Segments, q.maxBytes-1-q.maxBytes/8))
	}
	return sdk.RetentionPlan{Start: start, CapBytes: max(q.maxBytes, 0)}
}

// startForSize returns the first offset from which no more than limit bytes remain, or 0 if all of it fits. Like the
// broker, it takes the records of a segment to be of one size.
func startForSize(segments []sdk.Segment, limit int64) int64 {
	for _, segment := range slices.Backward(segments) {
		if segment.Bytes > limit {
			return segment.End - limit*(segment.End-segment.Base)/segment.Bytes
		}
		limit -= segment.Bytes
	}
	return 0
}
