package stats

// The history is one file a day, named by its date in UTC. A file is a run of samples, each of 32 bytes:
//
//	unix seconds uint32 | hash of the topic's id uint64 | hash of the group uint64 | rate float64 | CRC-32 uint32
//
// The group is 0 in a sample of what was produced. Nothing is synced, since a power cut costs only some samples: a
// reader passes over those that fail their CRC, and a writer starts at a multiple of the size.

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"weir/core/vfs"
)

const (
	// Interval is the time that one sample covers.
	Interval = time.Minute
	// Span is how long a sample is kept.
	Span = 7 * 24 * time.Hour

	historyDir  = "rates"
	sampleBytes = 32
	checkedSize = sampleBytes - crc32.Size
)

// Series names what a topic took in, or what one consumer of a group got through on it.
type Series struct{ topic, group uint64 }

// Produced is the series of what a topic took in.
func Produced(topic [16]byte) Series { return Series{topic: xxh3.Hash(topic[:])} }

// ConsumedBy is the series of a group on the same topic.
func (s Series) ConsumedBy(group string) Series { return Series{s.topic, xxh3.HashString(group) | 1} }

// Sample is a rate in records a second, over the Interval that ended at a time.
type Sample struct {
	Series Series
	At     time.Time
	Rate   float64
}

// History keeps samples in a data directory. It has one writer, and any number of readers.
type History struct{ FS vfs.FS }

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Append stores samples in the file of now's day, and removes the days that are out of the Span.
func (h History) Append(now time.Time, samples []Sample) (err error) {
	days, err := h.days()
	for _, day := range days {
		if day < dayOf(now.Add(-Span)) {
			err = errors.Join(err, h.FS.Remove(historyDir+"/"+day))
		}
	}
	if err != nil || len(samples) == 0 {
		return err
	}
	if err := h.FS.MakeDir(historyDir); err != nil {
		return err
	}
	file, err := h.FS.Create(historyDir + "/" + dayOf(now))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := file.Size()
	if err == nil {
		_, err = file.WriteAt(encodeSamples(samples), size-size%sampleBytes)
	}
	return err
}

func (h History) days() ([]string, error) {
	days, err := h.FS.List(historyDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return days, err
}

func encodeSamples(samples []Sample) (encoded []byte) {
	for _, s := range samples {
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(s.At.Unix()))
		encoded = binary.BigEndian.AppendUint64(encoded, s.Series.topic)
		encoded = binary.BigEndian.AppendUint64(encoded, s.Series.group)
		encoded = binary.BigEndian.AppendUint64(encoded, math.Float64bits(s.Rate))
		encoded = binary.BigEndian.AppendUint32(encoded, crc32.ChecksumIEEE(encoded[len(encoded)-checkedSize:]))
	}
	return encoded
}

// Read returns the last Span of every series on the same topic as of, each in the order in which it was written.
func (h History) Read(now time.Time, of Series) (map[Series][]Sample, error) {
	days, err := h.days()
	if err != nil {
		return nil, err
	}
	all := map[Series][]Sample{}
	for _, day := range days {
		data, err := vfs.ReadFile(h.FS, historyDir+"/"+day)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // it may have just expired
			return nil, err
		}
		for raw := range slices.Chunk(data[:len(data)-len(data)%sampleBytes], sampleBytes) {
			if binary.BigEndian.Uint64(raw[4:]) != of.topic || binary.BigEndian.Uint32(raw[checkedSize:]) != crc32.ChecksumIEEE(raw[:checkedSize]) {
				continue
			}
			s := Sample{
				Series: Series{of.topic, binary.BigEndian.Uint64(raw[12:])},
				At:     time.Unix(int64(binary.BigEndian.Uint32(raw)), 0), Rate: math.Float64frombits(binary.BigEndian.Uint64(raw[20:])),
			}
			if now.Sub(s.At) <= Span {
				all[s.Series] = append(all[s.Series], s)
			}
		}
	}
	return all, nil
}
