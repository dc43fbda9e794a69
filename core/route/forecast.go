package route

import (
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"

	"weir/core/batch"
	"weir/core/home"
)

// A forecast keeps at most this many keys, or bytes of keys, in memory. Past that it follows a sample of them.
const (
	forecastKeys     = 1 << 19
	forecastKeyBytes = 64 << 20
)

// Forecast is what a new mapping would do to the keys that a topic holds, if their traffic stayed the same.
type Forecast struct {
	Records int64 `json:"records"`
	// Keyless records have no order key, and are in none of the figures below.
	Keyless int64 `json:"keyless"`
	// Sampled is 1 if every key was followed. Otherwise one in so many was, and the figures below are scaled up.
	Sampled int64 `json:"sampled"`
	Keys    int64 `json:"keys"`
	// Moved keys get another partition. Scattered ones are on several now, and count as moved wherever they go.
	Moved     int64   `json:"moved"`
	Scattered int64   `json:"scattered"`
	Before    []Share `json:"before"`
	After     []Share `json:"after"`
	// Custom has the producer ids, -1 for producers without one, whose recent records fit no stock client's hash.
	Custom []int64 `json:"custom_hash_producers,omitempty"`
}

// Share is one partition's keys and their traffic.
type Share struct {
	Keys    int64 `json:"keys"`
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes"`
}

func (s *Share) add(keys, records, bytes int64) {
	s.Keys, s.Records, s.Bytes = s.Keys+keys, s.Records+records, s.Bytes+bytes
}

// Question is what a forecast is about.
type Question struct {
	// Next is the router to try, without its homes. If it is not routed, producers are taken to go on hashing.
	Next       *Router
	Partitions int32
	// Counts are those that producers may have used since SinceMillis.
	Counts      []int32
	SinceMillis int64
}

type followedKey struct {
	key            []byte
	generation     int
	partition      int32
	scattered      bool
	records, bytes int64
}

type forecaster struct {
	Question
	Forecast
	keys     map[uint64]*followedKey
	keyBytes int
	hashes   map[int64]Hashes // by producer id
	common   Hashes
	// loose is the sum of the scattered keys, and looseOn has how many of their records lie on each partition.
	loose   Share
	looseOn []int64
}

// Forecast reads every stored record. It changes nothing.
func (s Stored) Forecast(ctx context.Context, q Question) (*Forecast, error) {
	f := &forecaster{Question: q, keys: map[uint64]*followedKey{}, hashes: map[int64]Hashes{}, looseOn: make([]int64, len(s.Logs))}
	f.Sampled, f.Before, f.After = 1, make([]Share, len(s.Logs)), make([]Share, q.Partitions)
	if err := s.each(ctx, q.Next, f.follow); err != nil {
		return nil, err
	}
	for id, hashes := range f.hashes {
		if hashes == 0 {
			f.Custom = append(f.Custom, id)
		}
	}
	slices.Sort(f.Custom)
	for keys := range slices.Chunk(slices.Collect(maps.Values(f.keys)), 1024) {
		if err := f.try(keys); err != nil {
			return nil, err
		}
	}
	f.shareOutLoose()
	return &f.Forecast, nil
}

func (f *forecaster) follow(g *Generation, partition int32, b batch.Batch, records []batch.Record, keys [][]byte) {
	f.Records += int64(len(records))
	// Where no plugin placed them, records lie on the lanes that their producers chose.
	if !g.Routed() && b.MaxTimestamp() >= f.SinceMillis {
		hashes, known := f.hashes[b.ProducerID()]
		if !known {
			hashes = AnyHash
		}
		for i := range records {
			hashes = hashes.Narrow(records[i].Key, partition, f.Counts)
		}
		f.hashes[b.ProducerID()] = hashes
	}
	for i, key := range keys {
		if key == nil {
			f.Keyless++
			continue
		}
		hash := f.Next.Hasher.hash(key)
		if !f.follows(hash) {
			continue
		}
		k := f.keys[hash]
		if k == nil {
			k = &followedKey{key: append([]byte{}, key...), generation: g.Number, partition: partition}
			f.keys[hash], f.keyBytes = k, f.keyBytes+len(key)
		}
		f.noteScattering(k, g, partition)
		k.generation, k.partition, k.records, k.bytes = g.Number, partition, k.records+1, k.bytes+int64(len(records[i].Body))
		if len(f.keys) > forecastKeys || f.keyBytes > forecastKeyBytes {
			f.thin()
		}
	}
}

// noteScattering takes in the place of a key's next record.
func (f *forecaster) noteScattering(k *followedKey, g *Generation, partition int32) {
	settled, was := g.Number != k.generation && g.Routed() && g.sameOrderKey(f.Next.Mapping), k.scattered
	if k.scattered = !settled && (was || k.partition != partition); !k.scattered {
		return
	}
	if f.looseOn[partition] += f.Sampled; !was {
		f.looseOn[k.partition] += k.records * f.Sampled
	}
}

// shareOutLoose counts the scattered keys towards each partition in proportion to their records there.
func (f *forecaster) shareOutLoose() {
	var total, passed int64
	for _, records := range f.looseOn {
		total += records
	}
	// Rounding the running sum, and not each part, makes the parts add up.
	upTo := func(whole, records int64) int64 {
		return int64(math.Round(float64(whole) * float64(records) / float64(max(total, 1))))
	}
	for partition, records := range f.looseOn {
		part := func(whole int64) int64 { return upTo(whole, passed+records) - upTo(whole, passed) }
		f.Before[partition].add(part(f.loose.Keys), part(f.loose.Records), part(f.loose.Bytes))
		passed += records
	}
}

func (f *forecaster) follows(hash uint64) bool {
	return bits.Reverse64(hash)&uint64(f.Sampled-1) == 0
}

func (f *forecaster) thin() {
	f.Sampled *= 2
	for hash, k := range f.keys {
		if !f.follows(hash) {
			f.keyBytes -= len(k.key)
			delete(f.keys, hash)
		}
	}
}

func (f *forecaster) try(followed []*followedKey) error {
	keys, known := make([][]byte, len(followed)), make([]home.Value, len(followed))
	for i, k := range followed {
		if keys[i] = k.key; !k.scattered {
			known[i] = home.At(k.partition)
		}
	}
	destinations := make([]Destination, len(keys))
	if f.Next.Routed() {
		if err := (&placer{given: known}).place(f.Next, 0, keys, destinations); err != nil {
			return err
		}
	}
	for i, k := range followed {
		to := destinations[i].Partition
		if !f.Next.Routed() {
			to = f.unrouted(k)
		}
		f.Keys += f.Sampled
		if to != k.partition || k.scattered {
			f.Moved += f.Sampled
		}
		before := &f.Before[k.partition]
		if k.scattered {
			f.Scattered, before = f.Scattered+f.Sampled, &f.loose
		}
		for _, share := range []*Share{before, &f.After[to]} {
			share.add(f.Sampled, k.records*f.Sampled, k.bytes*f.Sampled)
		}
	}
	return nil
}

// unrouted returns where a key's producer would put it, by the first stock hash that fits them all, or else the Java client's.
func (f *forecaster) unrouted(k *followedKey) int32 {
	if f.common == 0 {
		f.common = AnyHash
		for _, hashes := range f.hashes {
			f.common &= hashes
		}
		f.common = max(f.common, 1)
	}
	return int32(stockHashes[bits.TrailingZeros8(uint8(f.common))].of(k.key) % uint32(f.Partitions))
}
