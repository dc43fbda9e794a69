package route

import (
	"maps"
	"time"
)

// doubtPeriod is how long the start of a group that cannot be told from another does not count.
const doubtPeriod = 3 * time.Second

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
	lapsedAnew := s.Lapsed >= 0 && (!known || start.Lapsed != s.Lapsed)
	// A new member inherits no position, so whatever the last one read without a commit is skipped or read again.
	newMember := !known || start.Member != s.Member
	if s.Listed {
		if lapsedAnew || newMember || start.Offset < 0 || start.Unlisted {
			return next, true
		}
		if s.Shared {
			next.DoubtedUntil = start.DoubtedUntil
		}
		return next, s.correctsListed(start)
	}
	switch {
	case lapsedAnew: // only a member that has reset its position is sure to have nothing uncommitted in hand
		return next, false
	case newMember && (s.Shared || s.Continues):
		return Start{Offset: -1, Member: s.Member, Lapsed: s.Lapsed}, true
	}
	wentBack := s.Offset < start.Offset && !s.Continues
	return next, newMember || (start.Offset >= 0 && !s.Shared && (wentBack || s.Skipped))
}

// correctsListed reports whether an offset that a member has looked up replaces one that it had looked up before.
func (s Sighting) correctsListed(start Start) bool {
	if s.Shared {
		return start.DoubtedUntil != 0 && s.Offset < start.Offset
	}
	resetAfterRebalance := s.Generation > start.Generation && (!s.Continues || !s.Given || s.Offset == start.Offset)
	return resetAfterRebalance || s.Offset < start.Offset || s.Skipped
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
