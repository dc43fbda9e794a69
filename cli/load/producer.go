package load

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// LeastSize is the part of a value that is not random:
//
//	| run's id: 8 | when it was due, in nanoseconds after the run's epoch: 8 | random bytes |
const LeastSize = 16

// Distributions are the ways to pick each record's key.
var Distributions = []string{"uniform", "zipf", "sequential"}

// zipfExponent gives the hottest of 1,000 keys about a sixth of the records.
const zipfExponent = 1.1

// keyPicker returns a source of keys, which are nil if the plan has none.
func (p Plan) keyPicker(random *rand.Rand) func() []byte {
	count, sent := uint64(p.Keys), uint64(0)
	pick := func() uint64 { return random.Uint64N(count) }
	switch {
	case count == 0:
		return func() []byte { return nil }
	case p.Distribution == "zipf":
		pick = rand.NewZipf(random, zipfExponent, 1, count-1).Uint64
	case p.Distribution == "sequential":
		pick = func() uint64 { sent++; return (sent - 1) % count }
	}
	return func() []byte { return strconv.AppendUint([]byte("key-"), pick(), 10) }
}

func (r *run) produce(ctx context.Context, client *kgo.Client) {
	source := rand.NewChaCha8([32]byte{})
	nextKey := r.keyPicker(rand.New(source))
	acknowledged := func(record *kgo.Record, err error) {
		if err != nil {
			r.fail(fmt.Errorf("producing: %w", err))
		} else if age, ours := r.age(record); ours {
			r.produced.add(age)
		}
	}
	start := time.Now()
	for sent := 0; ; sent++ {
		due := time.Now()
		// A paced run may finish a little late, so that a pause near its end costs no records.
		overdue := sent > 0 && due.Sub(start) > r.Duration+r.Duration/10
		if r.Rate > 0 {
			due = start.Add(time.Duration(float64(sent) * float64(time.Second) / float64(r.Rate)))
		}
		if overdue || due.Sub(start) >= r.Duration || !sleepUntil(ctx, due) {
			break
		}
		value := make([]byte, r.Size)
		binary.BigEndian.PutUint64(value, r.id)
		binary.BigEndian.PutUint64(value[8:], uint64(due.Sub(r.epoch)))
		_, _ = source.Read(value[LeastSize:]) // it cannot fail
		client.Produce(ctx, &kgo.Record{Key: nextKey(), Value: value}, acknowledged)
	}
	_ = client.Flush(ctx) // it fails only if the run has ended
	sleepUntil(ctx, start.Add(r.Duration))
}

// age returns how long ago a record of this run was due.
func (r *run) age(record *kgo.Record) (age time.Duration, ours bool) {
	if len(record.Value) < LeastSize || binary.BigEndian.Uint64(record.Value) != r.id {
		return 0, false
	}
	return time.Since(r.epoch) - time.Duration(binary.BigEndian.Uint64(record.Value[8:])), true
}
