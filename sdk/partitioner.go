package sdk

import (
	"unsafe"

	"weir/sdk/abi"
)

// Partitioner decides where keys go. If a callback panics or runs out of fuel, the batch is refused.
type Partitioner struct {
	// Key returns what must stay in order, or nil to leave the record where its producer put it.
	// Without it that is the record key. A topic accepts a plugin that sets it only with order.awaited=true.
	Key func(r Record) []byte
	// Place returns the key's partition, from 0 up to but not including k.Partitions().
	Place func(k Key) int
	// Homes asks the broker where each key last lived. Without it no key has a home.
	Homes bool
}

func (p Partitioner) describe(d *Description) string {
	d.Kind, d.DerivesKey, d.WantsHomes = abi.KindPartitioner, p.Key != nil, p.Homes
	if p.Place == nil {
		return "Place"
	}
	return ""
}

// NoHome is the home of a key that has none.
const NoHome = -1

// Key is an order key, with what the broker knows about it.
type Key struct {
	// bytes is a string because a slice would take Key past four words. The compiler would then keep it in memory,
	// and copy it for each method, inlined or not.
	bytes                      string
	home, partitions, previous int32
}

// NewKey makes a Key, as a unit test needs to. Its home is a partition or NoHome.
func NewKey(bytes []byte, home, partitions, previous int) Key {
	return Key{text(bytes), int32(home), int32(partitions), int32(previous)}
}

// Bytes returns the key itself. Do not change or keep it.
func (k Key) Bytes() []byte { return unsafe.Slice(unsafe.StringData(k.bytes), len(k.bytes)) }

// Hash returns the key's 64-bit FNV-1a hash.
func (k Key) Hash() uint64 { return hashText(k.bytes) }

// HasHome reports whether the topic held the key, on just one partition that is still active, when it last changed.
func (k Key) HasHome() bool { return k.home != NoHome }

// Home returns the partition that held the key's latest record when the topic last changed, or NoHome.
func (k Key) Home() int { return int(k.home) }

// Partitions returns the number of active partitions.
func (k Key) Partitions() int { return int(k.partitions) }

// Previous returns the number of active partitions before the topic last changed.
func (k Key) Previous() int { return int(k.previous) }
