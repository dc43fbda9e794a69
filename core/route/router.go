package route

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/zeebo/xxh3"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/home"
	"weir/core/policy"
)

// Hasher turns an order key into what a table of homes stores.
type Hasher struct {
	// Seed differs by topic, so that no fixed set of keys can crowd a table.
	Seed uint64
	// DropBits shortens the hash. Tests raise it to force collisions.
	DropBits uint8
}

func (h Hasher) hash(key []byte) uint64 {
	return xxh3.HashSeed(key, h.Seed) >> h.DropBits << h.DropBits
}

// Router places records for one generation. It never changes, so it is used outside any lock.
type Router struct {
	Mapping
	Previous    int32
	Partitioner policy.Partitioner
	Hasher      Hasher
	// Homes is nil if there is no table, or if HomesErr says why it did not open.
	Homes    *home.Table
	HomesErr error
	// Memo may be nil.
	Memo *Memo
}

// CheckHomes returns why the router's table cannot be used, if it cannot. The first call reads all of it.
func (r *Router) CheckHomes() error {
	if r.Homes == nil {
		return r.HomesErr
	}
	return r.Homes.Verify()
}

// Destination is where a record goes.
type Destination struct {
	Partition int32
	// Moved is set if the key's earlier records may lie on another partition.
	Moved bool
}

// placer is the scratch space for placing records.
type placer struct {
	shown     []policy.Record
	hashes    []uint64
	known     []home.Value
	placement policy.Placement
	recaller  recaller
	// given, if set, stands in for the router's table.
	given []home.Value
}

func resized[T any](slice []T, n int) []T { return slices.Grow(slice[:0], n)[:n] }

// orderKeys sets keys[i] to the order key of records[i], or to nil if it has none.
func (p *placer) orderKeys(r *Router, records []batch.Record, keys [][]byte) error {
	if !r.DerivesKey {
		for i := range records {
			keys[i] = records[i].Key
		}
		return nil
	}
	p.shown = resized(p.shown, len(records))
	for i := range records {
		p.shown[i] = policy.Record{Key: records[i].Key, Value: records[i].Value, Headers: records[i].Headers}
	}
	return r.Partitioner.Keys(p.shown, keys)
}

// place fills in the destinations of keys that came by one lane.
func (p *placer) place(r *Router, lane int32, keys [][]byte, destinations []Destination) error {
	ask := &p.placement
	ask.Partitions, ask.Previous, ask.Keys = r.Active, r.Previous, ask.Keys[:0]
	for _, key := range keys {
		if key != nil {
			ask.Keys = append(ask.Keys, key)
		}
	}
	if err := p.findHomes(r); err != nil {
		return err
	}
	ask.Answers = resized(ask.Answers, len(ask.Keys))
	if len(ask.Keys) > 0 {
		if err := r.Partitioner.Place(ask); err != nil {
			return refused(err)
		}
	}
	asked := 0
	for i, key := range keys {
		if key == nil {
			destinations[i] = Destination{Partition: lane % r.Active}
			continue
		}
		known, answer := p.known[asked], ask.Answers[asked]
		asked++
		if answer < 0 || answer >= r.Active {
			return fault.New(kerr.InvalidRecord, "plugin %s chose partition %d, but there are %d", r.Plugin, answer, r.Active)
		}
		if r.KeepsHomes && known != 0 && known.Partition() < r.Active {
			answer = known.Partition()
		}
		destinations[i] = Destination{Partition: answer, Moved: known != 0 && (known.Scattered() || known.Partition() != answer)}
	}
	return nil
}

// refused gives a plugin's failure a code that clients report and do not retry.
func refused(err error) error { return fault.New(kerr.InvalidRecord, "%w", err) }

func (p *placer) findHomes(r *Router) error {
	ask := &p.placement
	p.known, ask.Homes = resized(p.known, len(ask.Keys)), resized(ask.Homes, len(ask.Keys))
	if err := r.CheckHomes(); err != nil {
		return err
	}
	if r.Homes == nil {
		clear(p.known[copy(p.known, p.given):])
	} else {
		p.hashes = resized(p.hashes, len(ask.Keys))
		for i, key := range ask.Keys {
			p.hashes[i] = r.Hasher.hash(key)
		}
		r.Homes.FindAll(p.hashes, p.known)
	}
	for i, known := range p.known {
		ask.Homes[i] = policy.NoHome
		// A scattered key moves wherever it goes. Its recorded home is merely the highest of its partitions, and
		// showing that would put all of a round-robin topic on one.
		if known != 0 && !known.Scattered() && r.WantsHomes && known.Partition() < r.Active {
			ask.Homes[i] = known.Partition()
		}
	}
	return nil
}
