package log

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/vfs"
)

// File is a segment as it was at one moment. It can be read for as long as its file exists, whatever the log does.
type File struct {
	Name  string
	Bytes int64

	log     *Log
	segment *segment // a copy
}

// Files returns the log's segments. It does no I/O.
func (l *Log) Files() (files []File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		copied := &segment{base: s.base, end: s.end, revision: s.revision, size: s.size}
		if l.dir.store.frozen {
			copied.written, copied.pending = s.written, s.pending
		}
		files = append(files, File{Name: l.fileName(s), Bytes: s.size, log: l, segment: copied})
	}
	return files
}

// Gap is a damaged stretch of a segment, which held the offsets from From up to Until.
type Gap struct {
	From, Until int64
	Err         error
}

// CopyTo writes the segment, all of which must have been flushed. It stops at damage, which it reports to the log too.
func (f File) CopyTo(w io.Writer) error {
	return f.sift(func(b batch.Batch) error {
		_, err := w.Write(b)
		return err
	}, func(gap Gap) error {
		f.log.MarkDamaged(gap.Err)
		return gap.Err
	})
}

// sift shows each intact batch and each gap between them, in order.
func (f File) sift(intact func(batch.Batch) error, damaged func(Gap) error) error {
	s, disk := f.segment, f.log.dir.store.fs
	what, sv := "no intact batch starts here", sieve{segment: s}
	if file, err := disk.Open(f.Name); err == nil {
		defer func() { _ = file.Close() }() // only read
		sv.file = vfs.Salvaged{File: file}
	} else if what = "the file is missing"; !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for position, next := int64(0), s.base; position < s.size; {
		b := sv.batchAt(position, next)
		if b == nil || !s.follows(b, next, s.end) {
			gap, flawed := Gap{From: next, Until: s.end}, position
			if position, b = sv.resume(position+1, next); b != nil {
				gap.Until = b.BaseOffset()
			}
			gap.Err = fault.Damaged(disk.Path(f.Name), flawed, "%s", what)
			if err := damaged(gap); err != nil || b == nil {
				return err
			}
		}
		if err := intact(b); err != nil {
			return err
		}
		position, next = position+int64(len(b)), b.LastOffset()+1
	}
	return nil
}

// sieve reads a segment that may be damaged anywhere.
type sieve struct {
	segment *segment
	file    io.ReaderAt // nil if it is missing
	window  []byte
	at      int64 // the window's position
}

// batchAt returns the intact batch at a position, if there is one and it has offsets from next on.
func (sv *sieve) batchAt(position, next int64) batch.Batch {
	s := sv.segment
	if position+batch.HeaderSize > s.size {
		return nil
	}
	header := batch.Batch(sv.bytes(position, batch.HeaderSize))
	size := header.Size()
	if size < batch.HeaderSize || position+int64(size) > s.size || header.BaseOffset() < next || !s.follows(header, -1, s.end) {
		return nil
	}
	if b := batch.Batch(sv.bytes(position, size)); b.Intact() {
		return b
	}
	return nil
}

// resume finds the first batch after a gap, which took at least the offset next.
func (sv *sieve) resume(position, next int64) (int64, batch.Batch) {
	for ; position < sv.segment.size; position++ {
		if b := sv.batchAt(position, next+1); b != nil {
			return position, b
		}
	}
	return position, nil
}

func (sv *sieve) bytes(position int64, size int) []byte {
	if position < sv.at || position+int64(size) > sv.at+int64(len(sv.window)) {
		length := int(min(int64(max(size, scanBytes)), sv.segment.size-position))
		sv.window, sv.at = slices.Grow(sv.window[:0], length)[:length], position
		if clear(sv.window); sv.file != nil {
			_, _ = sv.file.ReadAt(sv.window, position) // a salvaged file does not fail
		}
		sv.overlay()
	}
	return sv.window[position-sv.at:][:size]
}

// overlay adds to the window what only the journal has so far.
func (sv *sieve) overlay() {
	from := sv.segment.written - sv.at
	for _, c := range sv.segment.pending {
		if from >= int64(len(sv.window)) {
			return
		}
		if from+int64(len(c.bytes)) > 0 {
			copy(sv.window[max(from, 0):], c.bytes[min(max(-from, 0), int64(len(c.bytes))):])
		}
		from += int64(len(c.bytes)) + c.stored
	}
}
