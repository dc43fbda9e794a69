package route

import (
	"runtime"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

const (
	// A bucket of this many entries is one line of the processor's cache.
	ways = 4
	// A memo starts small, and grows fourfold each time that it has missed half as many keys as it has room for.
	fewestBuckets = 1 << 6
	mostBuckets   = 1 << 18
	// allMemoBuckets bounds the memos of all topics together, at 64 MiB.
	allMemoBuckets = 1 << 20
	// A memo that cannot grow, and misses most keys, is passed over for this many times as many keys as it has missed.
	restFactor = 16

	// An answer takes the low bits of an entry's second word: a partition, and one bit for Moved.
	answerBits = 25
	answerMask = 1<<answerBits - 1
)

var memoBuckets atomic.Int64

// Memo remembers where recent order keys went in one generation, which spares calls into a sandbox. It knows a key by
// 103 bits of its hash. It takes no lock: both words of an entry carry hash bits, so a torn one matches nothing.
type Memo struct {
	table atomic.Pointer[memoTable]
	// These count keys since the memo was last weighed.
	asked, missed, resting atomic.Int64
}

type memoTable struct{ buckets [][ways]memoEntry }

type memoEntry struct{ high, low atomic.Uint64 }

// NewMemo returns an empty memo, or nil, which remembers nothing, if there are too many partitions for one.
func NewMemo(partitions int32) *Memo {
	if partitions > answerMask>>1 {
		return nil
	}
	return &Memo{}
}

// open returns the table to use for some keys, or nil.
func (m *Memo) open(keys int) *memoTable {
	if m == nil || (m.resting.Load() > 0 && m.resting.Add(-int64(keys)) > 0) {
		return nil
	}
	if m.table.Load() == nil {
		m.grow(nil, fewestBuckets)
	}
	return m.table.Load()
}

func (m *Memo) grow(from *memoTable, buckets int) bool {
	if buckets > mostBuckets || memoBuckets.Load()+int64(buckets) > allMemoBuckets {
		return false
	}
	table := &memoTable{buckets: make([][ways]memoEntry, buckets)}
	preferHugePages(table.buckets)
	memoBuckets.Add(int64(buckets))
	runtime.AddCleanup(table, func(buckets int64) { memoBuckets.Add(-buckets) }, int64(buckets))
	m.table.CompareAndSwap(from, table)
	return true
}

func (m *Memo) tally(t *memoTable, asked, missed int) {
	allAsked, allMissed := m.asked.Add(int64(asked)), m.missed.Add(int64(missed))
	// One that is at its largest gets a while to fill.
	enough := int64(len(t.buckets)) * ways / 2
	if len(t.buckets) == mostBuckets {
		enough *= 4
	}
	if allMissed < enough || !m.missed.CompareAndSwap(allMissed, 0) {
		return
	}
	m.asked.Store(0)
	if allMissed*32 > allAsked && !m.grow(t, 4*len(t.buckets)) && allMissed*4 > allAsked*3 {
		m.resting.Store(restFactor * allMissed)
	}
}

func (t *memoTable) bucket(hash xxh3.Uint128) *[ways]memoEntry {
	return &t.buckets[hash.Hi&uint64(len(t.buckets)-1)]
}

func (t *memoTable) find(hash xxh3.Uint128) (Destination, bool) {
	bucket := t.bucket(hash)
	for i := range uint64(ways) {
		entry := &bucket[(hash.Lo+i)%ways] // in the order of store, so that the first is nearly always the one
		if low := entry.low.Load(); (low^hash.Lo)>>answerBits == 0 && entry.high.Load() == hash.Hi {
			return Destination{Partition: int32(low & answerMask >> 1), Moved: low&1 != 0}, true
		}
	}
	return Destination{}, false
}

func (t *memoTable) store(hash xxh3.Uint128, to Destination) {
	bucket := t.bucket(hash)
	entry := &bucket[hash.Lo%ways]
	for i := uint64(1); i <= ways && entry.high.Load() != 0; i++ {
		entry = &bucket[(hash.Lo+i)%ways] // a full bucket leads back to the first
	}
	entry.low.Store(hash.Lo&^answerMask | uint64(to.Partition)<<1 | uint64(flagIf(to.Moved, 1)))
	entry.high.Store(hash.Hi)
}

// recaller is the scratch space for placing keys through a memo.
type recaller struct {
	hashes       []xxh3.Uint128
	missed       []int32
	keys         [][]byte
	destinations []Destination
}

// recall is place, but asks the plugin only about the keys that the router's memo lacks.
func (p *placer) recall(r *Router, lane int32, keys [][]byte, destinations []Destination) error {
	table := r.Memo.open(len(keys))
	if table == nil {
		return p.place(r, lane, keys, destinations)
	}
	c := &p.recaller
	c.hashes, c.missed, c.keys = resized(c.hashes, len(keys)), c.missed[:0], c.keys[:0]
	for i, key := range keys {
		c.hashes[i] = xxh3.Hash128Seed(key, r.Hasher.Seed)
	}
	// Touching every bucket first lets the processor wait for all the cache misses at once.
	for _, hash := range c.hashes {
		table.bucket(hash)[0].low.Load()
	}
	for i, key := range keys {
		var found bool
		if destinations[i], found = table.find(c.hashes[i]); !found || key == nil {
			c.missed, c.keys = append(c.missed, int32(i)), append(c.keys, key)
		}
	}
	r.Memo.tally(table, len(keys), len(c.missed))
	c.destinations = resized(c.destinations, len(c.keys))
	if err := p.place(r, lane, c.keys, c.destinations); err != nil {
		return err
	}
	for j, i := range c.missed {
		if destinations[i] = c.destinations[j]; keys[i] != nil {
			table.store(c.hashes[i], destinations[i])
		}
	}
	return nil
}
