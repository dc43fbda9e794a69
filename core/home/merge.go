package home

import (
	"container/heap"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"weir/core/vfs"
)

// source reads a layer's slots or a run's sightings, in the order of their hashes.
type source struct {
	rest       []byte
	stride     int
	dropLatest bool
	rank       int
	current    sighting
}

func (s *source) next() bool {
	for len(s.rest) > 0 {
		at := s.rest
		s.rest = s.rest[s.stride:]
		s.current = sighting{hash: binary.LittleEndian.Uint64(at), value: Value(binary.LittleEndian.Uint32(at[8:]))}
		if s.current.value == 0 {
			continue
		}
		if s.stride == sightingSize {
			s.current.era = binary.LittleEndian.Uint32(at[12:])
		} else if s.dropLatest {
			s.current.value &^= latestFlag
		}
		return true
	}
	return false
}

type sourceHeap []*source

func (h sourceHeap) Len() int      { return len(h) }
func (h sourceHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h sourceHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.current.hash < b.current.hash || (a.current.hash == b.current.hash && a.rank < b.rank)
}
func (h *sourceHeap) Push(s any) { *h = append(*h, s.(*source)) } //nolint:forcetypeassert // only sources are pushed
func (h *sourceHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// merge shows visit one sighting for each hash, in order. Sources run from oldest to newest.
func merge(sources []source, visit func(sighting)) {
	var open sourceHeap
	for rank, s := range sources {
		if s.rank = rank; s.next() {
			heap.Push(&open, &s)
		}
	}
	var combined sighting
	for len(open) > 0 {
		s := open[0].current
		switch {
		case combined.value == 0:
		case combined.hash != s.hash:
			visit(combined)
		case s.era > 0:
			s = combined.then(s)
		}
		combined = s
		if open[0].next() {
			heap.Fix(&open, 0)
		} else {
			heap.Pop(&open)
		}
	}
	if combined.value != 0 {
		visit(combined)
	}
}

func (b *Builder) writeLayer(sources []source, inlineKeys int64) (Layer, error) {
	var layer Layer
	merge(sources, func(s sighting) {
		layer.Keys++
		if s.value.Scattered() {
			layer.Scattered++
		}
	})
	layer.Slots = layer.Keys + layer.Keys/4
	out := &output{}
	if layer.Keys > inlineKeys {
		var err error
		if out, err = createOutput(b.fs, b.name); err != nil {
			return Layer{}, err
		}
		layer.File = b.name
	}
	var gap [slotSize]byte
	fillTo := func(position int64) {
		for ; layer.Bytes < position; layer.Bytes += slotSize {
			out.buffer = append(out.buffer, gap[:]...)
		}
	}
	merge(sources, func(s sighting) {
		fillTo(int64(layer.ideal(s.hash)))
		out.buffer = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(out.buffer, s.hash), uint32(s.value))
		layer.Bytes += slotSize
		out.flushIfFull()
	})
	fillTo(layer.Slots * slotSize)
	if layer.File == "" {
		layer.Inline, layer.Checksum = out.buffer, crc32.Checksum(out.buffer, castagnoli)
		return layer, nil
	}
	if err := out.close(true); err != nil {
		return Layer{}, errors.Join(err, b.fs.Remove(b.name))
	}
	layer.Checksum = out.checksum
	return layer, b.fs.SyncDir(Dir)
}

// output gathers bytes, and writes them out in large pieces if it has a file.
type output struct {
	file     vfs.File
	buffer   []byte
	written  int64
	checksum uint32
	err      error
}

func createOutput(fs vfs.FS, name string) (*output, error) {
	// A file left by a change that a crash cut short may have this name.
	if err := fs.Remove(name); err != nil {
		return nil, err
	}
	file, err := fs.Create(name)
	return &output{file: file}, err
}

func (o *output) flushIfFull() {
	if o.file != nil && len(o.buffer) >= 1<<20 {
		o.flush()
	}
}

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.file.WriteAt(o.buffer, o.written)
	}
	o.checksum = crc32.Update(o.checksum, castagnoli, o.buffer)
	o.written += int64(len(o.buffer))
	o.buffer = o.buffer[:0]
}

func (o *output) close(sync bool) error {
	if o.flush(); o.err == nil && sync {
		o.err = o.file.Sync()
	}
	return errors.Join(o.err, o.file.Close())
}
