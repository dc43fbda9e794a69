// Package home is the table of where each order key last lived. It stores 64-bit hashes, not keys, in 15 bytes a key.
//
// Two keys with one hash pass for one key. That costs no order: if they lived on different partitions, they count as
// scattered, and so as moved.
package home

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"runtime"
	"sync"

	"weir/core/fault"
	"weir/core/vfs"
)

// Dir holds the tables' files.
const Dir = "homes"

// A layer is a run of slots in the order of their hashes, with gaps. A hash lies at hash*Slots/2^64 or, if that slot
// is taken, in the first after it that keeps the order. Numbers are little-endian.
//
//	hash   8
//	value  4  0 in a gap; else the partition plus 1, and the two flags below
const (
	slotSize            = 12
	scatteredFlag Value = 1 << 31
	// latestFlag marks a key seen in the newest era, whose partition a later layer may contradict but not replace.
	latestFlag Value = 1 << 30
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Value is what the table knows of a key: 0 for nothing.
type Value uint32

// At returns the value of a key that has lived on one partition.
func At(partition int32) Value { return Value(partition + 1) }

// Partition returns the partition of a known key's latest record.
func (v Value) Partition() int32 { return int32(v&^(scatteredFlag|latestFlag)) - 1 }

// Scattered reports whether the key has records on other partitions, with no handoff between.
func (v Value) Scattered() bool { return v&scatteredFlag != 0 }

// Layer describes one immutable part of a table, in a file or, if it is small, inline.
type Layer struct {
	File      string `json:"file,omitempty"`
	Inline    []byte `json:"inline,omitempty"`
	Keys      int64  `json:"keys"`
	Scattered int64  `json:"scattered,omitempty"`
	Slots     int64  `json:"slots"`
	Bytes     int64  `json:"bytes"`
	Checksum  uint32 `json:"checksum"`
}

// Table is a stack of layers, in which a later one overrides those before it.
type Table struct{ layers []*mapped }

// mapped is an open layer. Its file is unmapped once it is unreachable, so a table in use needs no closing.
type mapped struct {
	Layer
	slots  []byte
	verify func() error
}

// Open maps a table. It reads none of it.
func Open(fs vfs.FS, layers []Layer) (*Table, error) { return (*Table)(nil).Restack(fs, layers) }

// Restack is Open, but shares the files that t, which may be nil, has open.
func (t *Table) Restack(fs vfs.FS, layers []Layer) (*Table, error) {
	stack := &Table{}
	for i, layer := range layers {
		if t != nil && i < len(t.layers) && layer.File != "" && layer.File == t.layers[i].File {
			stack.layers = append(stack.layers, t.layers[i])
			continue
		}
		opened, err := openLayer(fs, layer)
		if err != nil {
			return nil, err
		}
		stack.layers = append(stack.layers, opened)
	}
	return stack, nil
}

func openLayer(fs vfs.FS, layer Layer) (*mapped, error) {
	if layer.File == "" {
		return &mapped{Layer: layer, slots: layer.Inline, verify: func() error { return nil }}, nil
	}
	slots, unmap, err := mapFile(fs, layer.File)
	if err != nil {
		return nil, fault.Damaged(fs.Path(layer.File), 0, "%w", err)
	}
	m := &mapped{Layer: layer, slots: slots, verify: sync.OnceValue(func() error {
		if crc32.Checksum(slots, castagnoli) != layer.Checksum {
			return fault.Damaged(fs.Path(layer.File), 0, "the table of homes fails its checksum")
		}
		return nil
	})}
	runtime.AddCleanup(m, func(unmap func()) { unmap() }, unmap)
	return m, nil
}

func mapFile(fs vfs.FS, name string) (data []byte, unmap func(), err error) {
	f, err := fs.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = f.Close() }() // only read
	return f.Map()
}

// Verify checks the table against its checksums, the first time that it is called.
func (t *Table) Verify() error {
	defer runtime.KeepAlive(t)
	for _, layer := range t.layers {
		if err := layer.verify(); err != nil {
			return err
		}
		if layer.Slots < 1 || layer.Slots > int64(len(layer.slots)/slotSize) {
			return fmt.Errorf("%w: a table of homes has %d bytes for %d slots", fault.ErrDamaged, len(layer.slots), layer.Slots)
		}
	}
	return nil
}

// Find returns what is known of a key.
func (t *Table) Find(hash uint64) Value {
	var value Value
	for i := len(t.layers) - 1; i >= 0 && value == 0; i-- {
		value = t.layers[i].find(hash)
	}
	runtime.KeepAlive(t)
	return value
}

// FindAll sets values[i] to Find(hashes[i]).
func (t *Table) FindAll(hashes []uint64, values []Value) {
	// Touching every slot first lets the processor wait for all the cache misses at once.
	for _, layer := range t.layers {
		for j, hash := range hashes {
			at := layer.ideal(hash)
			values[j] = Value(layer.slots[at]) + Value(layer.slots[min(at+3*slotSize, len(layer.slots)-1)])
		}
	}
	for j, hash := range hashes {
		values[j] = t.Find(hash)
	}
}

func (l *Layer) ideal(hash uint64) int {
	slot, _ := bits.Mul64(hash, uint64(l.Slots))
	return int(slot) * slotSize
}

func (m *mapped) find(hash uint64) Value {
	for rest := m.slots[m.ideal(hash):]; len(rest) >= slotSize; rest = rest[slotSize:] {
		found, value := binary.LittleEndian.Uint64(rest), Value(binary.LittleEndian.Uint32(rest[8:]))
		if found == hash {
			return value
		}
		if value == 0 || found > hash {
			break
		}
	}
	return 0
}

// Keys returns how many keys the table, which may be nil, knows. One that is in two layers counts twice.
func (t *Table) Keys() (keys int64) {
	if t != nil {
		for _, layer := range t.layers {
			keys += layer.Keys
		}
	}
	return keys
}
