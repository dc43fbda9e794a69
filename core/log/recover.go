package log

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/vfs"
)

// Snapshot appends the log as of its last append, for a checkpoint that will Settle it. All numbers are varints:
//
//	start, end, damage (a string; empty if none)
//	epochs    count, then each: epoch, first offset
//	segments  count, then each: base, end, revision, size, created, newest, index points, last point's position, their checksum,
//	          their interval, and whether it is sealed (1 byte)
func (l *Log) Snapshot(dst []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	damage := ""
	if l.damage != nil {
		damage = strings.TrimPrefix(l.damage.Error(), fault.ErrDamaged.Error())
	}
	dst = kbin.AppendVarintString(appendNumbers(dst, l.start, l.end), damage)
	dst = appendNumbers(dst, int64(len(l.epochs)))
	for _, e := range l.epochs {
		dst = appendNumbers(dst, int64(e.epoch), e.offset)
	}
	dst = appendNumbers(dst, int64(len(l.segments)))
	for _, s := range l.segments {
		dst = appendNumbers(dst, s.base, s.end, int64(s.revision), s.size, s.created, s.newest,
			int64(s.index.count), s.index.lastPosition, int64(s.index.sum()), int64(s.index.interval))
		dst = kbin.AppendBool(dst, s.sealed)
	}
	return dst
}

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = kbin.AppendVarlong(dst, n)
	}
	return dst
}

// Restore reads a snapshot into an empty log. The caller checks the reader.
func (l *Log) Restore(r *kbin.Reader) {
	l.start, l.end = r.Varlong(), r.Varlong()
	if damage := r.VarintString(); damage != "" {
		l.MarkDamaged(fault.New(kerr.KafkaStorageError, "%w%s", fault.ErrDamaged, damage))
	}
	for range r.VarintArrayLen() {
		l.epochs = append(l.epochs, epochStart{epoch: r.Varint(), offset: r.Varlong()})
	}
	l.committed = Mark{log: l, offset: l.end}
	for range r.VarintArrayLen() {
		s := &segment{base: r.Varlong(), end: r.Varlong(), revision: r.Varint(), size: r.Varlong(), created: r.Varlong(), newest: r.Varlong()}
		s.written, s.synced, s.linked = s.size, s.size, true
		count := int(r.Varlong())
		s.index = index{count: count, saved: count, summed: count, lastPosition: r.Varlong(), checksum: uint32(r.Varlong())}
		s.index.interval, s.sealed = r.Varint(), r.Bool()
		l.segments = append(l.segments, s)
		l.committed.segment, l.committed.position = s, s.size
	}
}

// Prober checks, during recovery, that the batches which one journal entry points at reached their segments.
// Its zero value works.
type Prober struct {
	next  map[*Log]spot
	space []byte
}

type spot struct {
	name     string
	position int64
}

// Reset readies the prober for the next entry.
func (p *Prober) Reset() { clear(p.next) }

// Pass steps over a batch of the entry whose bytes are not in question.
func (p *Prober) Pass(l *Log, header batch.Batch, roll bool) { p.advance(l, header, roll) }

func (p *Prober) advance(l *Log, header batch.Batch, roll bool) spot {
	l.mu.Lock()
	defer l.mu.Unlock()
	at, ok := p.next[l]
	if s := l.active(); roll || (!ok && s == nil) {
		at = spot{name: l.fileName(&segment{base: header.BaseOffset()})}
	} else if !ok {
		at = spot{name: l.fileName(s), position: s.size}
	}
	if p.next == nil {
		p.next = map[*Log]spot{}
	}
	p.next[l] = spot{name: at.name, position: at.position + int64(header.Size())}
	return at
}

// Probe looks for the entry's next batch where Append would put it. If it is not there, whole, the error matches
// fault.ErrDamaged.
func (p *Prober) Probe(l *Log, header batch.Batch, roll bool) error {
	at := p.advance(l, header, roll)
	p.space = slices.Grow(p.space[:0], header.Size())[:header.Size()]
	st := l.dir.store
	err := st.files.Use(at.name, false, func(f vfs.File) error {
		_, err := f.ReadAt(p.space, at.position)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF) {
		return err
	}
	if err != nil || !bytes.HasPrefix(p.space, header) || !batch.Batch(p.space).Intact() {
		return fault.Damaged(st.fs.Path(at.name), at.position, "the batch at offset %d is missing or fails its checksum", header.BaseOffset())
	}
	return nil
}
