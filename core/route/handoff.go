package route

import (
	"iter"
	"math"
	"slices"
	"time"
)

// NoneUndrained stands for a generation's number when a group has drained every cut.
const NoneUndrained = math.MaxInt

// Blocker is something that keeps a group from having drained a cut.
type Blocker struct {
	// Generation is NoneUndrained if there is nothing.
	Generation int
	Partition  int32
	// The group is at Position, -1 if it has neither committed nor read there, and has to commit Cut.
	Position, Cut int64
	// Doubted is set if the answer may change by time alone.
	Doubted bool
}

// Deliverable reports whether a consumer would be given any record between two offsets of a partition.
type Deliverable func(partition int32, from, until int64) bool

// Blocker returns the first of Blockers.
func (r Reader) Blocker(history History, commits []int64, deliverable Deliverable, now time.Time) Blocker {
	for blocker := range r.Blockers(history, commits, deliverable, now) {
		return blocker
	}
	return Blocker{Generation: NoneUndrained}
}

// Blockers yields what a group has not drained, oldest cut first. It reads only what never changes in a generation, so
// it needs no lock on a copy of the history.
func (r Reader) Blockers(history History, commits []int64, deliverable Deliverable, now time.Time) iter.Seq[Blocker] {
	return func(yield func(Blocker) bool) {
		for _, g := range history {
			if g.Number <= r.Released {
				continue
			}
			for p, cut := range g.Cut {
				blocker := Blocker{Generation: g.Number, Partition: int32(p), Position: commits[p], Cut: cut}
				if start, began := r.Starts[blocker.Partition]; began && start.StandsIn(blocker.Position) {
					if blocker.Doubted = now.UnixMilli() < start.DoubtedUntil; !blocker.Doubted {
						blocker.Position = start.Offset
					}
				}
				if blocker.Position < cut && deliverable(blocker.Partition, blocker.Position, cut) && !yield(blocker) {
					return
				}
			}
		}
	}
}

// Stop returns the lowest offset of a partition at which a group that has not drained a generation's cut must stop.
func (h History) Stop(partition int32, undrained int) (offset int64, ok bool) {
	first, _ := slices.BinarySearchFunc(h, undrained, func(g *Generation, number int) int { return g.Number - number })
	for _, g := range h[first:] {
		if offset, ok = g.Handoff(partition); ok {
			return offset, true
		}
	}
	return 0, false
}

// HasHandoffs reports whether any reader may have to wait.
func (h History) HasHandoffs() bool {
	// The oldest generation has nothing before it to wait for.
	return slices.ContainsFunc(h[1:], (*Generation).HasHandoffs)
}

// Crosses reports whether a read of a partition from one offset up to another takes in a handoff.
func (h History) Crosses(partition int32, from, until int64) bool {
	return slices.ContainsFunc(h[1:], func(g *Generation) bool {
		offset, ok := g.Handoff(partition)
		return ok && from <= offset && offset < until
	})
}
