// Package route decides which partition each record of a routed topic goes to, and keeps every key in order when that
// mapping changes. The plugin chooses the place; this package remembers homes, aligns lanes and marks handoffs.
package route

import (
	"maps"
	"slices"

	"weir/core/home"
	"weir/core/policy"
)

// Mapping is all that decides where an order key goes, beside its home.
type Mapping struct {
	// Plugin is empty if the topic is not routed. Hash is empty for a bundled plugin.
	Plugin string        `json:"plugin,omitempty"`
	Hash   string        `json:"hash,omitempty"`
	Params policy.Params `json:"params,omitempty"`
	// Active is the partition count that the plugin sees.
	Active     int32 `json:"active,omitempty"`
	DerivesKey bool  `json:"derives_key,omitempty"`
	WantsHomes bool  `json:"wants_homes,omitempty"`
	// KeepsHomes overrules a plugin that would move a known key, as a compacted topic needs.
	KeepsHomes bool `json:"keeps_homes,omitempty"`
}

// Routed reports whether the broker, and not the producer, picks partitions.
func (m Mapping) Routed() bool { return m.Plugin != "" }

// NeedsHomes reports whether a generation with this mapping starts by learning where its keys have lived.
func (m Mapping) NeedsHomes() bool { return m.WantsHomes || m.KeepsHomes }

// Equal reports whether a topic can go from one mapping to the other without a cut.
func (m Mapping) Equal(other Mapping) bool {
	return m.samePolicy(other) && m.Active == other.Active && m.KeepsHomes == other.KeepsHomes
}

func (m Mapping) samePolicy(other Mapping) bool {
	return m.Plugin == other.Plugin && m.Hash == other.Hash && maps.Equal(m.Params, other.Params)
}

// sameOrderKey reports whether two mappings are sure to give each record the same order key.
func (m Mapping) sameOrderKey(other Mapping) bool {
	return (!m.DerivesKey && !other.DerivesKey) || m.samePolicy(other)
}

// Generation is a stretch of a topic's life in which each order key goes to one partition.
type Generation struct {
	Number int `json:"number"`
	Mapping
	// Previous is the active count of the generation before.
	Previous int32 `json:"previous,omitempty"`
	Millis   int64 `json:"millis"`
	// Cut is the offset at which the generation starts on each partition. Partitions past its end start at 0.
	Cut []int64 `json:"cut,omitempty"`
	// Homes is kept only while the generation is the current one.
	Homes []home.Layer `json:"homes,omitempty"`
	// Handoffs has, for each partition that got a moved key, the offset of the first batch with one.
	Handoffs map[int32]int64 `json:"handoffs,omitempty"`
}

// Start returns the offset at which the generation starts on a partition.
func (g *Generation) Start(partition int32) int64 {
	if int(partition) < len(g.Cut) {
		return g.Cut[partition]
	}
	return 0
}

// movesAll reports whether every key counts as moved, because nothing is known of where they lived.
func (g *Generation) movesAll() bool { return len(g.Cut) > 0 && !g.NeedsHomes() }

// HasHandoffs reports whether any reader may have to wait in this generation.
func (g *Generation) HasHandoffs() bool { return g.movesAll() || len(g.Handoffs) > 0 }

// Handoff returns the offset at which a group stops on a partition until it has drained the cut.
func (g *Generation) Handoff(partition int32) (offset int64, ok bool) {
	if g.movesAll() {
		return g.Start(partition), true
	}
	offset, ok = g.Handoffs[partition]
	return offset, ok
}

// History is a topic's generations, oldest first and never empty. Its topic's lock guards it.
type History []*Generation

// Current returns the generation that takes new records.
func (h History) Current() *Generation { return h[len(h)-1] }

// Clone returns a copy that needs no lock.
func (h History) Clone() History {
	clone, current := slices.Clone(h), *h.Current()
	current.Handoffs = maps.Clone(current.Handoffs) // no other generation ever changes
	clone[len(h)-1] = &current
	return clone
}

// Begin starts the next generation.
func (h *History) Begin(next *Generation) {
	if len(*h) > 0 {
		h.Current().Homes = nil
	}
	*h = append(*h, next)
}

// NoteMoved records that a batch with a moved key was appended.
func (h History) NoteMoved(partition int32, offset int64) {
	g := h.Current()
	if _, ok := g.Handoff(partition); ok {
		return
	}
	if g.Handoffs == nil {
		g.Handoffs = map[int32]int64{}
	}
	g.Handoffs[partition] = offset
}

// Forget drops the generations of which no record is left, given each partition's log start.
func (h *History) Forget(start func(partition int32) int64) {
	gone := func(next *Generation) bool {
		for partition, offset := range next.Cut {
			if start(int32(partition)) < offset {
				return false
			}
		}
		return true
	}
	n := 0
	for n+1 < len(*h) && gone((*h)[n+1]) {
		n++
	}
	*h = slices.Delete(*h, 0, n)
}
