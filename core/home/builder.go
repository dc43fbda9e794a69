package home

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"weir/core/vfs"
)

// runSightings is how many sightings a builder holds in memory before it spills them to a file.
const runSightings = 1 << 21

// layerRatio is how much larger a layer must be than all over it, to be left as it is.
const layerRatio = 8

// sighting is a key seen on a partition. In a spilled run it is its three fields, little-endian.
type sighting struct {
	hash  uint64
	value Value
	era   uint32
}

const sightingSize = 16

// then combines a key's sighting with a later one.
func (s sighting) then(later sighting) sighting {
	if later.era == s.era && (s.value.Scattered() || s.value.Partition() != later.value.Partition()) {
		later.value |= scatteredFlag
	}
	return later
}

// Builder makes one layer from sightings of keys, in bounded memory.
//
// Sightings come in eras, oldest first, counted from 1. A later era replaces what is known of a key. Within one era,
// a key seen on two partitions is scattered.
type Builder struct {
	fs        vfs.FS
	name      string
	latestEra uint32
	// below is the table that the layer will lie on, if any. Only what it does not say already is kept.
	below *Table
	// absorbed are layers that are folded into this one, as era 0.
	absorbed *Table
	// stillLatest is set if the absorbed layers were built from the same latest era.
	stillLatest bool

	recent        [1 << 12]sighting
	held, scratch []sighting
	runs          []string
	runLimit      int
}

// NewBuilder starts a table, in a file with the given name if it is large. It extends previous, if that is not nil.
func NewBuilder(fs vfs.FS, name string, latestEra uint32, previous *Table) *Builder {
	return &Builder{fs: fs, name: name, runLimit: runSightings, latestEra: latestEra, absorbed: previous}
}

// NewTopBuilder starts a layer of further sightings from the latest era, to go on top of a table. It returns the
// layers to keep under it. So that look-ups stay short, an inline one at the top is folded into the new one, and
// unless that must be quick, so are files of like size.
func NewTopBuilder(fs vfs.FS, name string, below *Table, quick bool) (*Builder, []Layer) {
	b := &Builder{fs: fs, name: name, runLimit: runSightings, latestEra: 1, below: below, stillLatest: true}
	keep := below.layers
	if top := len(keep) - 1; top >= 0 && keep[top].File == "" {
		keep = keep[:top]
	}
	if alike := alikeAtTop(keep); alike > 1 && !quick {
		keep = keep[:len(keep)-alike]
	}
	b.absorbed = &Table{layers: below.layers[len(keep):]}
	var layers []Layer
	for _, layer := range keep {
		layers = append(layers, layer.Layer)
	}
	return b, layers
}

// alikeAtTop counts the top layers of which none has more than layerRatio times the keys of those over it. It never
// counts the lowest, which would take as long to fold as the table took to write.
func alikeAtTop(layers []*mapped) (count int) {
	var keys int64
	for i := len(layers) - 1; i > 0 && (count == 0 || layers[i].Keys <= layerRatio*keys); i-- {
		count, keys = count+1, keys+layers[i].Keys
	}
	return count
}

// Add notes that a key was seen on a partition.
func (b *Builder) Add(hash uint64, partition int32, era uint32) error {
	s := sighting{hash: hash, value: At(partition), era: era}
	if era == b.latestEra {
		s.value |= latestFlag
	}
	recent := &b.recent[(hash^hash>>52)%uint64(len(b.recent))]
	if *recent == s {
		return nil
	}
	*recent = s
	if b.below != nil {
		known := b.below.Find(hash)
		if known&^scatteredFlag == s.value {
			return nil
		}
		if known&latestFlag != 0 {
			s.value |= scatteredFlag
		}
	}
	if b.held = append(b.held, s); len(b.held) < b.runLimit {
		return nil
	}
	if b.sortHeld(); len(b.held) < b.runLimit/2 {
		return nil
	}
	return b.spill()
}

// sortHeld leaves one sighting for each hash, in order. Hashes are uniform, so one pass into buckets nearly sorts them.
func (b *Builder) sortHeld() {
	bucketBits := min(max(bits.Len(uint(len(b.held)))-2, 1), 16)
	shift := 64 - bucketBits
	ends := make([]int32, 1<<bucketBits+1)
	for _, s := range b.held {
		ends[s.hash>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	b.scratch = slices.Grow(b.scratch[:0], len(b.held))[:len(b.held)]
	for _, s := range b.held {
		b.scratch[ends[s.hash>>shift]] = s
		ends[s.hash>>shift]++
	}
	b.held = b.held[:0]
	start := int32(0)
	for _, end := range ends[:len(ends)-1] {
		bucket := b.scratch[start:end]
		start = end
		sortBucket(bucket)
		for i, s := range bucket {
			if last := len(b.held) - 1; i > 0 && b.held[last].hash == s.hash {
				b.held[last] = b.held[last].then(s)
			} else {
				b.held = append(b.held, s)
			}
		}
	}
}

func sortBucket(bucket []sighting) {
	if len(bucket) > 96 {
		slices.SortStableFunc(bucket, func(a, b sighting) int { return cmp.Compare(a.hash, b.hash) })
		return
	}
	// An insertion sort without a call for each comparison is three times as fast at this size.
	for i := 1; i < len(bucket); i++ {
		s, j := bucket[i], i
		for ; j > 0 && bucket[j-1].hash > s.hash; j-- {
			bucket[j] = bucket[j-1]
		}
		bucket[j] = s
	}
}

func appendSighting(dst []byte, s sighting) []byte {
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, s.hash), uint32(s.value))
	return binary.LittleEndian.AppendUint32(dst, s.era)
}

func (b *Builder) spill() error {
	name := fmt.Sprintf("%s.run%d", b.name, len(b.runs))
	b.runs = append(b.runs, name)
	out, err := createOutput(b.fs, name)
	if err != nil {
		return err
	}
	for _, s := range b.held {
		out.buffer = appendSighting(out.buffer, s)
		out.flushIfFull()
	}
	b.held = b.held[:0]
	return out.close(false)
}

// Seal finishes the layer: inline if it has at most inlineKeys keys, else in a synced file. A layer with no keys is of
// no use, and must be left out.
func (b *Builder) Seal(inlineKeys int64) (Layer, error) {
	defer runtime.KeepAlive(b.absorbed)
	var sources []source
	if b.absorbed != nil {
		for _, layer := range b.absorbed.layers {
			// Each layer overrides the one before, and every sighting overrides them all.
			sources = append(sources, source{rest: layer.slots, stride: slotSize, dropLatest: !b.stillLatest})
		}
	}
	for _, name := range b.runs {
		run, unmap, err := mapFile(b.fs, name)
		if err != nil {
			return Layer{}, err
		}
		defer unmap()
		sources = append(sources, source{rest: run, stride: sightingSize})
	}
	b.sortHeld()
	last := make([]byte, 0, len(b.held)*sightingSize)
	for _, s := range b.held {
		last = appendSighting(last, s)
	}
	b.held, b.scratch = nil, nil
	return b.writeLayer(append(sources, source{rest: last, stride: sightingSize}), inlineKeys)
}

// Close removes the builder's temporary files.
func (b *Builder) Close() {
	for _, name := range b.runs {
		_ = b.fs.Remove(name) // the next start removes what is left
	}
}
