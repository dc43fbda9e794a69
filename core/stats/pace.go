package stats

import "time"

// backlogShare is how much of an interval's work must be waiting at both its ends for a consumer to count as never
// idle. It is well above what a consumer that keeps up has fetched and not yet committed.
const backlogShare = 0.25

// Progress is how far each member of a group has come on a topic. It is kept from one sample to the next.
type Progress struct {
	epoch   int32
	members map[string]memberProgress
}

type memberProgress struct {
	committed, lag int64
	partitions     int
}

// ProgressOf sums up a reading by member. A group that is held back by anything but its own work has none.
func ProgressOf(g *Group, r *Reading) Progress {
	progress := Progress{epoch: g.Epoch, members: map[string]memberProgress{}}
	if g.State != "Stable" || !r.HeldSince.IsZero() {
		return progress
	}
	for _, p := range r.Partitions {
		if p.Member != "" && p.Committed != Unknown {
			m := progress.members[p.Member]
			progress.members[p.Member] = memberProgress{m.committed + p.Committed, m.lag + p.Lag, m.partitions + 1}
		}
	}
	return progress
}

// RateSince returns the records a second that one consumer got through, going by those that had a backlog throughout.
// Any other shows only how fast records arrived.
func (p Progress) RateSince(before Progress, elapsed time.Duration) (rate float64, measured bool) {
	var records, busy int64
	for id, is := range p.members {
		was := before.members[id]
		done := is.committed - was.committed
		if was.partitions == is.partitions && done > 0 && float64(min(was.lag, is.lag)) >= backlogShare*float64(done) {
			records, busy = records+done, busy+1
		}
	}
	if busy == 0 || p.epoch != before.epoch {
		return 0, false
	}
	return float64(records) / float64(busy) / elapsed.Seconds(), true
}
