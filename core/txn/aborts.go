package txn

import (
	"bytes"
	"iter"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kbin"
)

// blockSpans is how many aborted transactions share a block. A look-up decodes a whole one.
const blockSpans = 32

// aborts are a partition's aborted transactions, in the order of their markers. They are kept for as long as their
// records, so they are packed.
type aborts []abortBlock

// abortBlock is a run of spans, each as varints: producer id, epoch, marker less the one before it in the block, and
// marker less first offset.
type abortBlock struct {
	packed                   []byte
	count                    int
	earliestFirst, endMarker int64
	// stable is an offset below which no transaction of a later block begins.
	stable int64
}

func (b *abortBlock) add(s Span) {
	if b.count++; b.count == 1 || s.First < b.earliestFirst {
		b.earliestFirst = s.First
	}
	b.packed = kbin.AppendVarlong(kbin.AppendVarlong(appendProducer(b.packed, s.Producer), s.Marker-b.endMarker), s.Marker-s.First)
	if b.endMarker = s.Marker; b.count == blockSpans {
		b.packed = bytes.Clone(b.packed) // without the room to grow
	}
}

func (b *abortBlock) each(yield func(Span) bool) {
	var s Span
	for r := (kbin.Reader{Src: b.packed}); len(r.Src) > 0; {
		s.Producer = readProducer(&r)
		s.Marker += r.Varlong()
		if s.First = s.Marker - r.Varlong(); !yield(s) {
			return
		}
	}
}

// repacked returns the block with only the spans that are wanted.
func (b *abortBlock) repacked(wanted func(Span) bool) abortBlock {
	next := abortBlock{stable: b.stable}
	for s := range b.each {
		if wanted(s) {
			next.add(s)
		}
	}
	return next
}

// add takes a span, and the offset below which every transaction had ended with it.
func (a *aborts) add(s Span, stable int64) {
	if len(*a) == 0 || (*a)[len(*a)-1].count >= blockSpans {
		*a = append(*a, abortBlock{})
	}
	last := &(*a)[len(*a)-1]
	last.add(s)
	last.stable = stable
}

// endingFrom returns the index of the first block with a marker at or after an offset.
func (a *aborts) endingFrom(offset int64) int {
	return sort.Search(len(*a), func(i int) bool { return (*a)[i].endMarker >= offset })
}

// overlapping yields the spans that overlap the offsets [from, until).
func (a *aborts) overlapping(from, until int64) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := a.endingFrom(from); i < len(*a); i++ {
			b := &(*a)[i]
			if b.earliestFirst < until {
				for s := range b.each {
					if s.Marker >= from && s.First < until && !yield(s) {
						return
					}
				}
			}
			if b.stable >= until {
				return
			}
		}
	}
}

// drop forgets the spans whose markers lie in [from, until), and returns how many there were.
func (a *aborts) drop(from, until int64) (dropped int) {
	first, end := a.endingFrom(from), min(a.endingFrom(until-1)+1, len(*a))
	var left []abortBlock
	for i := first; i < end; i++ {
		b := (*a)[i].repacked(func(s Span) bool { return s.Marker < from || s.Marker >= until })
		if dropped += (*a)[i].count - b.count; b.count > 0 {
			left = append(left, b)
		}
	}
	if dropped > 0 {
		*a = slices.Replace(*a, first, end, left...)
	}
	return dropped
}

// snapshot appends a count of blocks, then for each its stable offset, and its length and bytes.
func (a *aborts) snapshot(dst []byte) []byte {
	dst = kbin.AppendVarint(dst, int32(len(*a)))
	for _, b := range *a {
		dst = kbin.AppendVarintBytes(kbin.AppendVarlong(dst, b.stable), b.packed)
	}
	return dst
}

func (a *aborts) restore(r *kbin.Reader) {
	for range r.VarintArrayLen() {
		stored := abortBlock{stable: r.Varlong(), packed: r.VarintBytes()}
		*a = append(*a, stored.repacked(func(Span) bool { return true }))
	}
}
