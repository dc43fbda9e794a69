package log

import (
	"runtime"
	"sync"

	"weir/core/clock"
	"weir/core/vfs"
)

// bytesPerWriter is the least work that is worth another core.
const bytesPerWriter = 512 << 10

var vectors = sync.Pool{New: func() any { return new([][]byte) }}

// Flush writes the log's pending bytes to its files.
func (l *Log) Flush() error {
	if l.dir.store.frozen {
		return nil
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	vector, _ := vectors.Get().(*[][]byte)
	defer vectors.Put(vector)
	// Appends that come meanwhile are left for the next call, so that a busy log cannot hold this one.
	for from := int64(0); ; {
		s, whole := l.freezeFrom(from, vector)
		if s == nil {
			return nil
		}
		err := l.write(s, *vector)
		clear(*vector)
		if err != nil {
			return err
		}
		if from = s.base; whole {
			from++
		}
	}
}

// freezeFrom finds the first segment from a base offset on that has bytes to write, and lists those that lie together
// in vector. It reports whether those are all.
func (l *Log) freezeFrom(base int64, vector *[][]byte) (s *segment, whole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.unsettled {
		for len(s.pending) > 0 && s.pending[0].stored > 0 {
			s.written += s.pending[0].stored
			l.release(s, 1)
		}
		if s.base < base || len(s.pending) == 0 {
			continue
		}
		*vector = (*vector)[:0]
		for i := 0; i < len(s.pending) && s.pending[i].stored == 0; i++ {
			s.pending[i].frozen = true
			*vector = append(*vector, s.pending[i].bytes)
		}
		return s, len(*vector) == len(s.pending)
	}
	return nil, false
}

// write needs writeMu.
func (l *Log) write(s *segment, vector [][]byte) error {
	l.mu.Lock()
	name, position := l.fileName(s), s.written
	end := position
	for _, bytes := range vector {
		end += int64(len(bytes))
	}
	reserve := s.takeReserve(end)
	inspect, cut := !s.cut, !l.dir.store.recovering.Load()
	l.mu.Unlock()
	if err := l.dir.make(); err != nil {
		return err
	}
	err := l.dir.store.files.Use(name, true, func(f vfs.File) error {
		if inspect {
			if err := l.inspectEnd(s, f, position, cut); err != nil {
				return err
			}
		}
		if reserve.from < reserve.until {
			f.Reserve(reserve.from, reserve.until-reserve.from)
		}
		return f.WriteVectorAt(vector, position)
	})
	if err != nil {
		return err
	}
	if position == 0 {
		l.freeReserveBefore(s)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s.written, s.cut = end, s.cut || cut
	l.release(s, len(vector))
	return nil
}

// inspectEnd finds a file that is too short before a write hides that, and may cut what a crash left past its end.
func (l *Log) inspectEnd(s *segment, f vfs.File, end int64, cut bool) error {
	size, err := f.Size()
	switch {
	case err != nil:
		return err
	case size > end && cut:
		return f.Truncate(end)
	case size < end:
		// The partition goes out of service. The write goes ahead, since the journal already counts on it.
		_ = l.damaged(s, size, "the file ends here, but %d bytes were written to it", end)
	}
	return nil
}

// Flush flushes logs that have about bytes pending in all, on several cores if that pays.
func (st *Store) Flush(logs []*Log, bytes int64) error {
	// Half of the cores are left to the connections that bring the next requests.
	workers := min(int(bytes/bytesPerWriter), runtime.GOMAXPROCS(0)/2, st.parallelism)
	if workers > 1 {
		return clock.Each(len(logs), workers, func(i int) error { return logs[i].Flush() })
	}
	for _, l := range logs {
		if err := l.Flush(); err != nil {
			return err
		}
	}
	return nil
}
