package compact

import (
	"errors"
	"maps"
	"slices"

	"weir/core/batch"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/log"
)

// ErrAbandoned ends a job that is wanted no more.
var ErrAbandoned = errors.New("the compaction was abandoned")

// Step is a job's progress, to be stored in one entry: a Segment, or else the State after a pass.
type Step struct {
	Partition int32          `json:"partition"`
	Segment   *log.Rewritten `json:"segment,omitempty"`
	// Aborts are the offsets of the abort markers that the segment leaves out.
	Aborts []int64 `json:"aborts,omitempty"`
	State  *State  `json:"state,omitempty"`
}

// Host is what a job needs of the broker.
type Host interface {
	// Aborted reports whether a batch holds records of an aborted transaction.
	Aborted(batch.Batch) bool
	// Wanted is asked often, and ends the job if it says no.
	Wanted() bool
	// Apply stores a step and puts it into effect. If it fails, it has done neither.
	Apply(Step) error
}

// Job compacts one log up to an offset that State.Due gave, and that a stored checkpoint has reached.
type Job struct {
	Host   Host
	Clock  clock.Clock
	Config *catalog.Config
	Log    *log.Log
	State  State
	Until  int64
	// KeyBytes bounds the map of keys.
	KeyBytes int

	scanner log.Scanner
	sieve   sieve
}

// Run makes as many passes as the keys need.
func (j *Job) Run() error {
	for {
		if err := j.pass(); err != nil || j.State.Cleaned >= j.Until {
			return err
		}
	}
}

func (j *Job) pass() error {
	next := j.State.expire(j.Config, j.Clock.Now().UnixMilli())
	j.sieve = sieve{
		aborted: j.Host.Aborted, keys: newKeyMap(j.KeyBytes), open: map[int64]bool{},
		end: j.Until, expired: next.Expired, graced: next.graced(),
	}
	err := j.scan(next.Cleaned, j.Until, func(b batch.Batch) (bool, error) { return j.sieve.learn(b, next.Cleaned) })
	segments := slices.DeleteFunc(j.Log.ClosedSegments(), func(s log.SegmentInfo) bool { return s.Base >= j.sieve.end })
	for err == nil && len(segments) > 0 {
		segments, err = j.cleanFirst(segments)
	}
	if err != nil {
		return err
	}
	if next.Cleaned = j.sieve.end; j.sieve.needsGrace {
		next = next.withGrace(Grace{End: next.Cleaned, Millis: j.Clock.Now().UnixMilli()})
	}
	j.State = next
	return j.Host.Apply(Step{Partition: j.Log.Partition(), State: &next})
}

func (j *Job) scan(from, until int64, visit func(batch.Batch) (bool, error)) error {
	return j.scanner.Scan(j.Log, from, until, func(b batch.Batch) (bool, error) {
		if !j.Host.Wanted() {
			return false, ErrAbandoned
		}
		return visit(b)
	})
}

// cleanFirst deals with the first of the segments, and any that it can be merged with. It returns the others.
func (j *Job) cleanFirst(segments []log.SegmentInfo) ([]log.SegmentInfo, error) {
	if first := segments[0]; !j.fits(first.Bytes, segments[1:]) {
		if changes, err := j.changes(first); err != nil || !changes {
			return segments[1:], err
		}
	}
	writer, err := j.Log.Rewrite(segments[0].Base)
	if err != nil {
		return nil, err
	}
	if segments, err = j.rewrite(writer, segments); err != nil {
		return nil, errors.Join(err, writer.Discard())
	}
	return segments, writer.Close()
}

// fits reports whether the next of some segments can be merged with so many bytes before it.
func (j *Job) fits(bytes int64, next []log.SegmentInfo) bool {
	return len(next) > 0 && bytes+next[0].Bytes <= j.Config.SegmentBytes
}

// changes reports whether the pass removes anything from a segment. If so, the sieve has to be shown it again.
func (j *Job) changes(segment log.SegmentInfo) (changes bool, err error) {
	open := maps.Clone(j.sieve.open)
	err = j.scan(segment.Base, segment.End, func(b batch.Batch) (bool, error) {
		_, whole, err := j.sieve.sift(b)
		changes = !whole && (b.Count() > 0 || b.LastOffset()+1 < segment.End)
		return !changes, err
	})
	if changes {
		j.sieve.open = open
	}
	return changes, err
}

// rewrite makes one segment of as many as fit, and returns the others.
func (j *Job) rewrite(writer *log.Rewriter, segments []log.SegmentInfo) ([]log.SegmentInfo, error) {
	step := Step{Partition: j.Log.Partition()}
	// filler stands in for the last batch seen, if nothing stays of that.
	var filler []byte
	for more := true; more; more = j.fits(writer.Bytes()+int64(len(filler)), segments) {
		err := j.scan(segments[0].Base, segments[0].End, func(b batch.Batch) (bool, error) {
			remains, err := j.sieve.remains(b)
			if filler = filler[:0]; err != nil {
				return false, err
			}
			if remains != nil {
				return true, writer.Append(remains)
			}
			if b.Control() && !b.Commits() {
				step.Aborts = append(step.Aborts, b.BaseOffset())
			}
			filler = batch.AppendEmpty(filler, b.BaseOffset(), b.LastOffsetDelta()+1, b.LeaderEpoch())
			return true, nil
		})
		if err != nil {
			return nil, err
		}
		segments = segments[1:]
	}
	if len(filler) > 0 {
		if err := writer.Append(filler); err != nil {
			return nil, err
		}
	}
	rewritten, err := writer.Finish()
	if err != nil {
		return nil, err
	}
	step.Segment = &rewritten
	return segments, j.Host.Apply(step)
}
