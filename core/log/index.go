package log

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sort"

	"weir/core/batch"
	"weir/core/vfs"
)

// A segment's index file serves look-ups by offset and by time. It is a run of points, each of three big-endian
// 8-byte numbers: a batch's base offset, its byte position, and the largest timestamp before it in the segment.
// The file is never synced. The checkpoint has its checksum, and one that does not match is rebuilt from the segment.
const (
	pointSize = 24
	// indexInterval is the usual distance from a point after which the next batch gets one.
	indexInterval = 16 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type point struct{ offset, position, newestBefore int64 }

type index struct {
	count, saved int
	// points are the last of the count points. The others are read back when needed.
	points       []point
	lastPosition int64
	interval     int32 // 0 for indexInterval
	// checksum covers the first summed points; it catches up when it is needed.
	checksum uint32
	summed   int
	used     bool
}

// consider is called with the start of each batch.
func (x *index) consider(p point) {
	if p.position-x.lastPosition >= int64(cmp.Or(x.interval, indexInterval)) {
		x.points, x.count, x.lastPosition = append(x.points, p), x.count+1, p.position
	}
}

// since returns the points from number n on, which must be in memory.
func (x *index) since(n int) []point { return x.points[len(x.points)-(x.count-n):] }

func (x *index) sum() uint32 {
	if x.summed < x.count {
		x.checksum, x.summed = crc32.Update(x.checksum, castagnoli, encodePoints(x.since(x.summed))), x.count
	}
	return x.checksum
}

func encodePoints(points []point) []byte {
	data := make([]byte, 0, len(points)*pointSize)
	for _, p := range points {
		data = binary.BigEndian.AppendUint64(data, uint64(p.offset))
		data = binary.BigEndian.AppendUint64(data, uint64(p.position))
		data = binary.BigEndian.AppendUint64(data, uint64(p.newestBefore))
	}
	return data
}

func decodePoints(data []byte) []point {
	points := make([]point, 0, len(data)/pointSize)
	for p := range slices.Chunk(data, pointSize) {
		points = append(points, point{
			offset:       int64(binary.BigEndian.Uint64(p)),
			position:     int64(binary.BigEndian.Uint64(p[8:])),
			newestBefore: int64(binary.BigEndian.Uint64(p[16:])),
		})
	}
	return points
}

// lastPoint returns a segment's last point that is before what is sought, or else its start.
func (l *Log) lastPoint(s *segment, before func(point) bool) (point, error) {
	for {
		l.mu.Lock()
		s.index.used = true
		points, whole := s.index.points, len(s.index.points) == s.index.count
		l.mu.Unlock()
		if i := sort.Search(len(points), func(i int) bool { return !before(points[i]) }); i > 0 {
			return points[i-1], nil
		}
		if whole {
			return point{offset: s.base, newestBefore: -1}, nil
		}
		if err := l.loadIndex(s); err != nil {
			return point{}, err
		}
	}
}

// loadIndex brings all of a segment's points into memory.
func (l *Log) loadIndex(s *segment) error {
	l.mu.Lock()
	recent, checksum, size := s.index.points, s.index.sum(), s.size
	missing := s.index.count - len(recent)
	l.mu.Unlock()

	data := make([]byte, missing*pointSize)
	err := l.dir.store.files.Use(l.stem(s)+indexExtension, false, func(f vfs.File) error {
		_, err := f.ReadAt(data, 0)
		return err
	})
	early := decodePoints(data)
	intact := err == nil && crc32.Update(crc32.Checksum(data, castagnoli), castagnoli, encodePoints(recent)) == checksum
	if !intact {
		if early, err = l.rebuildPoints(s, size, missing); err != nil {
			return err
		}
		// If this fails, the index is rebuilt again the next time.
		_ = l.writePoints(s, early, 0)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if stillMissing := s.index.count - len(s.index.points); stillMissing <= missing {
		s.index.points = slices.Concat(early[:stillMissing], s.index.points)
	}
	return nil
}

func (l *Log) rebuildPoints(s *segment, size int64, count int) ([]point, error) {
	rebuilt := index{interval: s.index.interval}
	newest := int64(-1)
	err := l.walk(s, 0, size, func(header batch.Batch, position int64) bool {
		rebuilt.consider(point{offset: header.BaseOffset(), position: position, newestBefore: newest})
		newest = max(newest, header.MaxTimestamp())
		return rebuilt.count < count
	})
	if err == nil && rebuilt.count < count {
		err = l.damaged(s, rebuilt.lastPosition, "its batches are not those that were indexed")
	}
	return rebuilt.points, err
}

func (l *Log) writePoints(s *segment, points []point, number int) error {
	return l.dir.store.files.Use(l.stem(s)+indexExtension, true, func(f vfs.File) error {
		_, err := f.WriteAt(encodePoints(points), int64(number)*pointSize)
		return err
	})
}

func (l *Log) saveIndexes() error {
	l.mu.Lock()
	segments := slices.Clone(l.unsettled)
	l.mu.Unlock()
	for _, s := range segments {
		l.mu.Lock()
		saved, fresh, started := s.index.saved, s.index.since(s.index.saved), s.written > 0
		l.mu.Unlock()
		if len(fresh) == 0 || !started {
			continue
		}
		if err := l.writePoints(s, fresh, saved); err != nil {
			return err
		}
		l.mu.Lock()
		s.index.saved = saved + len(fresh)
		l.dropSettled()
		l.mu.Unlock()
	}
	return nil
}

// ShedIndexes frees the saved points of segments in which nothing was looked up since the last call.
func (l *Log) ShedIndexes() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		if x := &s.index; !x.used && len(x.points) > x.count-x.saved {
			x.sum()
			x.points = slices.Clone(x.since(x.saved))
		}
		s.index.used = false
	}
}
