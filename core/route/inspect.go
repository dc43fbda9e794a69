package route

import (
	"bytes"
	"context"

	"weir/core/batch"
	"weir/core/log"
)

// Stored is a topic's records, with the generations that placed them.
type Stored struct {
	Logs    []*log.Log
	History History
}

// each shows visit every batch, generation by generation, with the order keys that a router gives its records.
func (s Stored) each(ctx context.Context, r *Router, visit func(g *Generation, partition int32, b batch.Batch, records []batch.Record, keys [][]byte)) error {
	var scanner keyScanner
	for i, g := range s.History {
		for p, l := range s.Logs {
			partition, until := int32(p), l.Offsets().Committed
			if i+1 < len(s.History) {
				until = min(until, s.History[i+1].Start(partition))
			}
			from := max(g.Start(partition), l.Offsets().Start)
			err := scanner.scan(r, l, from, until, func(b batch.Batch, records []batch.Record, keys [][]byte) error {
				visit(g, partition, b, records, keys)
				return ctx.Err()
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Stay is the records that one order key has on one partition, in one generation.
type Stay struct {
	Generation  int   `json:"generation"`
	Partition   int32 `json:"partition"`
	FirstOffset int64 `json:"first_offset"`
	LastOffset  int64 `json:"last_offset"`
	Records     int64 `json:"records"`
}

// Locate returns where an order key has lived, oldest first.
func (s Stored) Locate(ctx context.Context, r *Router, key []byte) ([]Stay, error) {
	stays := []Stay{}
	err := s.each(ctx, r, func(g *Generation, partition int32, _ batch.Batch, records []batch.Record, keys [][]byte) {
		for i, found := range keys {
			if found == nil || !bytes.Equal(found, key) {
				continue
			}
			if last := len(stays) - 1; last < 0 || stays[last].Generation != g.Number || stays[last].Partition != partition {
				stays = append(stays, Stay{Generation: g.Number, Partition: partition, FirstOffset: records[i].Offset})
			}
			stay := &stays[len(stays)-1]
			stay.LastOffset, stay.Records = records[i].Offset, stay.Records+1
		}
	})
	return stays, err
}

// Next returns where an order key's next record would go.
func (r *Router) Next(key []byte) (Destination, error) {
	var to [1]Destination
	err := new(placer).place(r, 0, [][]byte{append([]byte{}, key...)}, to[:])
	return to[0], err
}
