package log

import (
	"sync"
)

const (
	// ripeBytes is how much a log gathers before its segment is worth a write.
	ripeBytes = 256 << 10
	// A quiet log buffers in small blocks, and a busy one in pooled blocks of blockBytes.
	smallestBlockBytes = 256
	blockBytes         = 16 << 10
)

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

// chunk is a piece of a segment that is not yet in its file.
type chunk struct {
	bytes    []byte
	borrowed bool
	// loan, if set, holds the bytes.
	loan *Loan
	// frozen is set while the chunk is being written, when it may not grow.
	frozen bool
	// stored is the length of a chunk that has no bytes, because recovery found them in the file.
	stored int64
}

// buffer copies bytes to the end of a segment's pending chunks. It needs mu.
func (l *Log) buffer(s *segment, bytes []byte) {
	grown := 0
	for len(bytes) > 0 {
		last := len(s.pending) - 1
		if last < 0 || s.pending[last].room() == 0 {
			block := newBlock(max(len(bytes), int(min(s.size, blockBytes))))
			s.pending = append(s.pending, chunk{bytes: block})
			grown += cap(block)
			last++
		}
		bytes = s.pending[last].fill(bytes)
	}
	if grown > 0 {
		l.dir.store.buffered.Add(int64(grown))
		l.noteBuffered(grown)
	}
}

// keep adds bytes that lie in a loan to a segment's pending chunks. It needs mu.
func (l *Log) keep(s *segment, bytes []byte, loan *Loan) {
	// A block that was left part empty would count for more than it holds, and make the log ripe too soon.
	if last := len(s.pending) - 1; last >= 0 {
		if bytes = s.pending[last].fill(bytes); len(bytes) == 0 {
			return
		}
	}
	loan.holders.Add(1)
	s.pending = append(s.pending, chunk{bytes: bytes, loan: loan})
	l.noteBuffered(len(bytes))
}

// fill copies as many bytes as there is room for, and returns the rest.
func (c *chunk) fill(bytes []byte) []byte {
	n := min(len(bytes), c.room())
	c.bytes = append(c.bytes, bytes[:n]...)
	return bytes[n:]
}

func (c *chunk) room() int {
	if c.borrowed || c.loan != nil || c.frozen {
		return 0
	}
	return cap(c.bytes) - len(c.bytes)
}

func newBlock(wanted int) []byte {
	if wanted > blockBytes/4 {
		block, _ := blocks.Get().(*[blockBytes]byte)
		return block[:0]
	}
	return make([]byte, 0, max(wanted, smallestBlockBytes))
}

// release drops a segment's first n pending chunks. It needs mu.
func (l *Log) release(s *segment, n int) {
	freed, lent := 0, 0
	for _, c := range s.pending[:n] {
		switch {
		case c.loan != nil:
			lent += len(c.bytes)
			c.loan.End()
		case !c.borrowed:
			freed += cap(c.bytes)
			if cap(c.bytes) == blockBytes {
				blocks.Put((*[blockBytes]byte)(c.bytes[:blockBytes]))
			}
		}
	}
	kept := copy(s.pending, s.pending[n:])
	clear(s.pending[kept:])
	s.pending = s.pending[:kept]
	if freed+lent > 0 {
		if l.buffered -= freed + lent; l.buffered == 0 {
			l.dir.store.buffering.Add(-1)
		}
		l.dir.store.buffered.Add(-int64(freed))
	}
}

// Owed returns a bound on the disk that it takes to write out all that is buffered. A loan counts whole.
func (st *Store) Owed() int64 {
	const diskBlockBytes = 4 << 10
	return st.buffered.Load() + st.buffering.Load()*diskBlockBytes
}

// noteBuffered needs mu.
func (l *Log) noteBuffered(grown int) {
	st := l.dir.store
	if l.buffered == 0 {
		st.buffering.Add(1)
	}
	l.buffered += grown
	enqueue, ripened := !l.queued, !l.ripe && l.buffered >= ripeBytes
	if !enqueue && !ripened {
		return
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if enqueue {
		l.queued, st.queue = true, append(st.queue, l)
	}
	if ripened {
		l.ripe, st.ripe = true, append(st.ripe, l)
	}
}

// Relieve writes the buffered bytes of logs that have gathered enough, and then of those that have waited longest,
// until the buffer is within its bound.
func (st *Store) Relieve() error {
	for {
		l, wasRipe := st.nextToRelieve()
		if l == nil {
			return nil
		}
		l.mu.Lock()
		if wasRipe {
			l.ripe = false
		} else {
			l.queued = false
		}
		l.mu.Unlock()
		if err := l.Flush(); err != nil {
			return err
		}
	}
}

func (st *Store) nextToRelieve() (l *Log, wasRipe bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	switch {
	case len(st.ripe) > 0:
		l, st.ripe = st.ripe[0], st.ripe[1:]
		return l, true
	case len(st.queue) > 0 && st.buffered.Load() > st.bufferBytes:
		l, st.queue = st.queue[0], st.queue[1:]
	}
	return l, false
}
