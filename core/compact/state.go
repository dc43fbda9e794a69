// Package compact removes from a partition the records that later ones with the same key replace.
//
// A pass reads the keys of what is new into a map of bounded size, and then rewrites the log from its start, oldest
// segments first. Each rewritten segment takes effect by itself, and so does the end of the pass. A crash between them
// leaves a log that is compacted in part, and the pass is made again.
package compact

import (
	"slices"

	"weir/core/catalog"
	"weir/core/log"
)

// State is what is stored of a partition's compaction. It is replaced whole.
type State struct {
	// Cleaned is the end of the last pass. Below it, no key has two records.
	Cleaned int64 `json:"cleaned"`
	// Expired is the offset below which tombstones and spent markers have had their time.
	Expired int64 `json:"expired,omitempty"`
	// Graces cover those from there on, oldest first.
	Graces []Grace `json:"graces,omitempty"`
}

// Grace says that delete.retention.ms counts from Millis for what lies below End, and in no earlier grace.
type Grace struct {
	End    int64 `json:"end"`
	Millis int64 `json:"millis"`
}

// maxGraces bounds the state, and the passes that are made for tombstones alone.
const maxGraces = 32

// Due reports whether a log is worth a pass, and up to which offset. Stable is its last stable offset.
func (s State) Due(closed []log.SegmentInfo, stable int64, config *catalog.Config, nowMillis int64) (until int64, due bool) {
	var clean, dirty int64
	until = s.Cleaned
	for _, segment := range closed {
		if segment.End <= s.Cleaned {
			clean += segment.Bytes
			continue
		}
		lag := config.MinCompactionLagMillis
		if segment.End > stable || (lag > 0 && segment.Newest > nowMillis-lag) {
			break
		}
		dirty, until = dirty+segment.Bytes, segment.End
		due = due || Overdue(segment.Created, config, nowMillis)
	}
	return until, due || float64(dirty) > config.MinDirtyRatio*float64(clean+dirty) || s.expire(config, nowMillis).Expired > s.Expired
}

// Overdue reports whether a segment that was started at some time has waited as long as the topic allows.
func Overdue(createdMillis int64, config *catalog.Config, nowMillis int64) bool {
	return nowMillis-createdMillis >= config.MaxCompactionLagMillis
}

// expire ends the graces that have run out.
func (s State) expire(config *catalog.Config, nowMillis int64) State {
	for len(s.Graces) > 0 && nowMillis-s.Graces[0].Millis >= config.DeleteRetentionMillis {
		s.Expired, s.Graces = s.Graces[0].End, s.Graces[1:]
	}
	return s
}

// graced returns the offset from which a tombstone has no time counting for it yet.
func (s State) graced() int64 {
	if len(s.Graces) == 0 {
		return s.Expired
	}
	return s.Graces[len(s.Graces)-1].End
}

// withGrace adds a grace. If that makes too many, the two that span the least time become one, with the later time.
func (s State) withGrace(g Grace) State {
	s.Graces = append(slices.Clone(s.Graces), g)
	if len(s.Graces) > maxGraces {
		wait := func(i int) int64 { return s.Graces[i+1].Millis - s.Graces[i-1].Millis }
		least := 1
		for i := 2; i < maxGraces; i++ {
			if wait(i) < wait(least) {
				least = i
			}
		}
		s.Graces = slices.Delete(s.Graces, least, least+1)
	}
	return s
}
