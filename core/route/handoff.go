package route

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"
)

// doubtPeriod is how long the start of a group that cannot be told from another does not count.
const doubtPeriod = 3 * time.Second

// NoneUndrained stands for a generation's number when a group has drained every cut.
const NoneUndrained = math.MaxInt

// Reader is what is stored of a group's reading of one topic, beside its commits.
type Reader struct {
	// Starts has, for the partitions on which it had no commit to go on from, where it began to read.
	Starts map[int32]Start `json:"starts,omitempty"`
	// Released is the last generation whose cut an operator has let it past.
	Released int `json:"released,omitempty"`
}

// Start is where a member began to read a partition on which its group had no commit to go on from.
type Start struct {
	// Offset is -1 if it could not be told.
	Offset     int64  `json:"offset"`
	Member     string `json:"member"`
	Generation int32  `json:"generation,omitempty"` // of its group
	// Lapsed is the commit that the log had left behind, for which the start stands in, or -1.
	Lapsed int64 `json:"lapsed"`
	// Unlisted is set if the offset had not been looked up, so that it may be a former owner's. One that has replaces it.
	Unlisted bool `json:"unlisted,omitempty"`
	// DoubtedUntil is set if the Fetch may have been another group's. It does not count until then, and any lower
	// start replaces it.
	DoubtedUntil int64 `json:"doubted_until,omitempty"`
}

// StandsIn reports whether the start counts in place of a commit, which is -1 if there is none.
func (s Start) StandsIn(commit int64) bool { return commit < 0 || commit == s.Lapsed }

// Sighting is a Fetch that does not carry on from the one before it on its connection, or is the first for a new owner.
type Sighting struct {
	Offset     int64
	Member     string
	Generation int32
	// Lapsed is the group's commit, which lies below the log's start, or -1 if it has none.
	Lapsed int64
	// Shared is set if the Fetch matches several groups.
	Shared bool
	// Listed is set if the client has just looked the offset up, as one does that has no commit.
	Listed bool
	// Skipped is set if the connection has jumped ahead of what it was given.
	Skipped bool
	// Continues is set if it carries on. It may then come from a member that has lost the partition, and does not know.
	Continues bool
	// Given is set if the connection has been given records in the run of fetches that this one carries on.
	Given bool
}

// Sight returns the start that a sighting calls for, if it is not the one that is stored.
func (r Reader) Sight(partition int32, s Sighting, now time.Time) (Start, bool) {
	start, known := r.Starts[partition]
	next := Start{Offset: s.Offset, Member: s.Member, Generation: s.Generation, Lapsed: s.Lapsed, Unlisted: !s.Listed}
	if s.Shared {
		next.DoubtedUntil = now.Add(doubtPeriod).UnixMilli()
	}
	switch {
	case s.Lapsed >= 0 && (!known || start.Lapsed != s.Lapsed):
		// Only a member that has reset its position is sure to have nothing uncommitted in hand.
		return next, s.Listed
	case !known || start.Member != s.Member:
		// A new member inherits no position, so whatever the last one read without a commit is skipped or read again.
		if (s.Shared || s.Continues) && !s.Listed {
			next = Start{Offset: -1, Member: s.Member, Lapsed: s.Lapsed}
		}
		return next, true
	case start.Offset < 0 || (start.Unlisted && s.Listed):
		return next, s.Listed
	case s.Shared:
		next.DoubtedUntil = start.DoubtedUntil
		return next, s.Listed && start.DoubtedUntil != 0 && s.Offset < start.Offset
	case s.Listed && s.Generation > start.Generation && (!s.Continues || !s.Given || s.Offset == start.Offset):
		return next, true // it has reset its position after a rebalance
	}
	return next, (s.Offset < start.Offset && (s.Listed || !s.Continues)) || s.Skipped
}

// Readers are a topic's readers, by group. The map is guarded by the topic's lock; a Reader's map is never written to.
type Readers map[string]Reader

// Update adds starts to a group's, and raises the generation that it is released from.
func (rs *Readers) Update(group string, update Reader) {
	if *rs == nil {
		*rs = Readers{}
	}
	was := (*rs)[group]
	next := Reader{Starts: map[int32]Start{}, Released: max(was.Released, update.Released)}
	maps.Copy(next.Starts, was.Starts)
	maps.Copy(next.Starts, update.Starts)
	(*rs)[group] = next
}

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
