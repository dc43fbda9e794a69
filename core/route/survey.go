package route

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/home"
	"weir/core/log"
	"weir/core/vfs"
)

const (
	// A layer with no more keys than this rides in the cut's entry. The last round takes more, since a file would have
	// to be synced while producers wait.
	inlineKeys     = 4096
	lastInlineKeys = 1 << 18
)

// ErrAbandoned ends a survey that is wanted no more.
var ErrAbandoned = errors.New("the change was abandoned")

// Survey learns from a topic's logs where each order key last lived, for the generation to come. It works in rounds
// while the old generation serves, each catching up with what came during the one before.
type Survey struct {
	// Router is that of the generation to come. Its Homes grow with each round.
	Router *Router
	// Layers make up Router.Homes.
	Layers []home.Layer
	// Read and Total count records. They may be read at any time, and Abandon may be set.
	Read, Total atomic.Int64
	Abandon     atomic.Bool

	fs       vfs.FS
	name     string
	logs     []*log.Log
	eras     []era
	previous *home.Table
	reached  []int64
	rounds   int
	keys     keyScanner
}

// era is a stretch of the logs in which a key's place is settled only if it is on one partition.
type era struct {
	generation *Generation
	number     uint32
}

// NewSurvey needs the topic's lock. Its files get names that start with name. Current is the router in use, if any.
func NewSurvey(fs vfs.FS, name string, logs []*log.Log, history History, current, next *Router) *Survey {
	s := &Survey{Router: next, fs: fs, name: name, logs: logs, reached: make([]int64, len(logs))}
	// Once nothing from before the current generation is left, starting afresh costs no more, and forgets dead keys.
	if len(history) > 1 && current != nil && current.Homes != nil && current.CheckHomes() == nil && current.sameOrderKey(next.Mapping) {
		s.previous, s.eras = current.Homes, []era{{history.Current(), 1}}
		return s
	}
	// A generation's placement replaces a key's earlier ones only if a handoff stood between them, for this order key.
	trusted := len(history)
	for trusted > 0 && history[trusted-1].Routed() && history[trusted-1].sameOrderKey(next.Mapping) {
		trusted--
	}
	for i, generation := range history {
		s.eras = append(s.eras, era{generation, uint32(max(i-trusted+2, 1))})
	}
	return s
}

// AsOneEra makes the survey read every record, and count a key as scattered even if a handoff stood between its
// partitions. It comes before the first round.
func (s *Survey) AsOneEra(history History) { s.previous, s.eras = nil, []era{{history[0], 1}} }

// Size returns how many records the first round has to read. It comes before that round.
func (s *Survey) Size() (records int64) {
	for partition, l := range s.logs {
		records += l.Offsets().End - s.beginning(partition)
	}
	return records
}

func (s *Survey) beginning(partition int) int64 {
	return max(s.eras[0].generation.Start(int32(partition)), s.logs[partition].Offsets().Start)
}

// Round reads what has been appended since the round before. For the last, the caller holds the topic's lock.
func (s *Survey) Round(last bool) error {
	name := fmt.Sprintf("%s-%d", s.name, s.rounds)
	var builder *home.Builder
	var below []home.Layer
	if s.rounds == 0 {
		builder = home.NewBuilder(s.fs, name, s.eras[len(s.eras)-1].number, s.previous)
		for partition := range s.logs {
			s.reached[partition] = s.beginning(partition)
		}
	} else {
		builder, below = home.NewTopBuilder(s.fs, name, s.Router.Homes, last)
		s.eras = []era{{number: 1}}
	}
	defer builder.Close()
	s.rounds++
	if err := s.scan(builder); err != nil {
		return err
	}
	limit := int64(inlineKeys)
	if last {
		limit = lastInlineKeys
	}
	layer, err := builder.Seal(limit)
	if err != nil {
		return err
	}
	for _, folded := range s.Layers[len(below):] {
		if folded.File != "" {
			_ = s.fs.Remove(folded.File) // the next start removes what is left
		}
	}
	if s.Layers = below; layer.Keys > 0 {
		s.Layers = append(s.Layers, layer)
	}
	s.Router.Homes, err = s.Router.Homes.Restack(s.fs, s.Layers)
	return err
}

func (s *Survey) scan(builder *home.Builder) error {
	ends := make([]int64, len(s.logs))
	for partition, l := range s.logs {
		ends[partition] = l.Offsets().End
		s.Total.Add(ends[partition] - s.reached[partition])
	}
	for i, era := range s.eras {
		for p, l := range s.logs {
			partition, until := int32(p), ends[p]
			if i+1 < len(s.eras) {
				until = s.eras[i+1].generation.Start(partition)
			}
			if until <= s.reached[p] {
				continue
			}
			err := s.keys.scan(s.Router, l, s.reached[p], until, func(_ batch.Batch, _ []batch.Record, keys [][]byte) error {
				return s.add(builder, keys, partition, era.number)
			})
			if err != nil {
				return err
			}
			s.reached[p] = until
		}
	}
	return nil
}

func (s *Survey) add(builder *home.Builder, keys [][]byte, partition int32, era uint32) error {
	for _, key := range keys {
		if key == nil {
			continue
		}
		if err := builder.Add(s.Router.Hasher.hash(key), partition, era); err != nil {
			return err
		}
	}
	if s.Read.Add(int64(len(keys))); s.Abandon.Load() {
		return ErrAbandoned
	}
	return nil
}

// Scattered reports whether any key has records on several partitions with no handoff between.
func (s *Survey) Scattered() bool {
	return slices.ContainsFunc(s.Layers, func(layer home.Layer) bool { return layer.Scattered > 0 })
}

// keyScanner reads the order keys of stored records.
type keyScanner struct {
	scanner log.Scanner
	placer  placer
	keys    [][]byte
}

// scan shows visit each batch of a range of offsets, with those of its records that are in the log and their order keys.
// A batch of many records is shown once for each run of them.
func (k *keyScanner) scan(r *Router, l *log.Log, from, until int64, visit func(batch.Batch, []batch.Record, [][]byte) error) error {
	return k.scanner.Scan(l, from, until, func(b batch.Batch) (bool, error) {
		if b.Control() {
			return true, nil
		}
		return true, batch.Visit(b, func(records []batch.Record) error {
			for len(records) > 0 && records[0].Offset < from {
				records = records[1:]
			}
			k.keys = resized(k.keys, len(records))
			defer clear(k.keys) // or they would keep the batch's records in memory
			if err := k.placer.orderKeys(r, records, k.keys); err != nil {
				return k.blame(r, l.Partition(), records, err)
			}
			return visit(b, records, k.keys)
		})
	})
}

// blame names the stored record on which a plugin's Key failed.
func (k *keyScanner) blame(r *Router, partition int32, records []batch.Record, cause error) error {
	offset := records[0].Offset
	for i := range records {
		if err := k.placer.orderKeys(r, records[i:i+1], k.keys[:1]); err != nil {
			offset, cause = records[i].Offset, err
			break
		}
	}
	return fault.New(kerr.PolicyViolation, "no order key for the record at offset %d of partition %d: %w. "+
		"Key must answer for every stored record: load a version that does, or undo a load with `weir plugin rollback`", offset, partition, cause)
}
