package route

import (
	"hash/crc32"
	"math/bits"
	"slices"
	"time"

	"weir/sdk"
)

// stockHashes are how stock clients turn a key into a number, which they then take modulo the partition count.
var stockHashes = [...]struct {
	name string
	of   func(key []byte) uint32
}{
	{"murmur2", func(key []byte) uint32 { return sdk.Murmur2(key) & 0x7fffffff }},
	{"crc32", crc32.ChecksumIEEE},
	{"fnv1a", func(key []byte) uint32 {
		hash := uint32(2166136261)
		for _, b := range key {
			hash = (hash ^ uint32(b)) * 16777619
		}
		if int32(hash) < 0 {
			return -hash
		}
		return hash
	}},
}

// Hashes is the set of stock hashes that fit a producer's traffic.
type Hashes uint8

// AnyHash is what is known of a producer that has sent no key.
const AnyHash Hashes = 1<<len(stockHashes) - 1

func (h Hashes) sure() bool { return bits.OnesCount8(uint8(h)) == 1 }

// String names the hash, or says "unknown" or "custom".
func (h Hashes) String() string {
	switch {
	case h == 0:
		return "custom"
	case h.sure():
		return stockHashes[bits.TrailingZeros8(uint8(h))].name
	}
	return "unknown"
}

// Narrow keeps the hashes that put a key on a lane under one of the counts. An empty key proves nothing, since some
// clients take it for none.
func (h Hashes) Narrow(key []byte, lane int32, counts []int32) Hashes {
	for i := range stockHashes {
		if h&(1<<i) == 0 || len(key) == 0 {
			continue
		}
		if lowest, _ := span(stockHashes[i].of(key), lane, counts, 0); lowest == 0 {
			h &^= 1 << i
		}
	}
	return h
}

// span returns the lowest and highest of the counts, from atLeast up, that put a hash on a lane: zeros if none does.
func span(hash uint32, lane int32, counts []int32, atLeast int32) (lowest, highest int32) {
	for _, count := range counts {
		if count >= atLeast && hash%uint32(count) == uint32(lane) {
			if highest = count; lowest == 0 {
				lowest = count
			}
		}
	}
	return lowest, highest
}

// Origin identifies a producer: by its producer id if it has one, and else by its connection.
type Origin struct {
	// ProducerID is -1 if there is none.
	ProducerID     int64
	Connection     int64
	Host, ClientID string
	// Since is when the connection was opened.
	Since time.Time
}

type senderKey struct{ producerID, connection int64 }

func (o Origin) key() senderKey {
	if o.ProducerID >= 0 {
		return senderKey{producerID: o.ProducerID}
	}
	return senderKey{producerID: -1, connection: o.Connection}
}

// sender is what a producer's traffic has shown. A partition count doubles as a point in time here: a record "of
// count 7" was placed while its producer believed in 7 partitions. Its hashes, floor and stamps are
// stored; the rest is learnt anew after a restart.
type sender struct {
	Origin
	hashes Hashes
	// The sender may still have records of any count from floor up. It has shown top, first at switched.
	floor, top int32
	switched   time.Time
	// stamps has, for each count that it has moved to, the earliest timestamp of a record that proved it.
	stamps map[int32]int64
	lanes  map[int32]*laneState
	// lastOld is when it last sent a provably old record, and excused a time up to which its silence proves nothing.
	lastSeen, lastOld, excused time.Time
	// away is set from a restart until the sender is back. An orphan's connection went with that restart, so any
	// connection from its host with its client id may be the one that carries on.
	away, orphan bool
	// settled is set once its switch is over, so that any older record is late.
	settled bool
	// learnt is set while there is something to store.
	learnt bool
	held   int
}

type laneState struct {
	// reached is the highest count that the lane has proved.
	reached int32
	lastOld time.Time
	// abandoned is set once a wait for this lane has ended without proof.
	abandoned bool
}

func (s *sender) lane(partition int32) *laneState {
	lane := s.lanes[partition]
	if lane == nil {
		if s.lanes == nil {
			s.lanes = map[int32]*laneState{}
		}
		lane = &laneState{}
		s.lanes[partition] = lane
	}
	return lane
}

// carriesOn reports whether s may be the producer that other was.
func (s *sender) carriesOn(other *sender) bool {
	return s == other || (other.orphan && s.ProducerID < 0 && s.Host == other.Host && s.ClientID == other.ClientID)
}

// narrow drops what was inferred from a hash that has turned out wrong.
func (s *sender) narrow(hashes Hashes) {
	if hashes == s.hashes {
		return
	}
	s.hashes, s.stamps, s.learnt = hashes, nil, true
	if s.held == 0 {
		s.top = s.floor
	}
}

// age is what a record's key and lane say of the count that it was placed under.
type age struct {
	// proved is a count that it is certainly no older than, and highest one that it is certainly no newer than.
	proved, highest int32
	// assumed is what it is treated as. It is above proved where a hold is the safer guess.
	assumed int32
}

// ageOf dates a record that came by a lane which has reached a count.
func (s *sender) ageOf(key []byte, lane int32, counts []int32, reached int32) age {
	reached = max(reached, s.floor)
	if len(key) == 0 {
		return age{proved: reached, assumed: reached, highest: counts[len(counts)-1]}
	}
	var a age
	for i := range stockHashes {
		if s.hashes&(1<<i) == 0 {
			continue
		}
		hash := stockHashes[i].of(key)
		lowest, highest := span(hash, lane, counts, reached)
		if lowest == 0 { // older than was thought possible
			lowest, highest = span(hash, lane, counts, 0)
		}
		if a.proved == 0 || lowest < a.proved {
			a.proved = lowest
		}
		a.assumed, a.highest = max(a.assumed, lowest), max(a.highest, highest)
	}
	return a
}

// returned dates a record whose key left its lane under one count and came back under a later one, so that the lane
// alone does not tell. If it is newer than a record that proved a later count, it is of such a count too.
func (s *sender) returned(a age, key []byte, timestamp int64, lane int32, counts []int32) int32 {
	if a.assumed == a.highest || len(counts) < 3 || len(key) == 0 {
		return a.assumed
	}
	assumed := a.assumed
	for count, stamp := range s.stamps {
		for i := range stockHashes {
			if s.hashes&(1<<i) != 0 && timestamp > stamp {
				lowest, _ := span(stockHashes[i].of(key), lane, counts, count)
				assumed = max(assumed, lowest)
			}
		}
	}
	return assumed
}

// wait is for a lane to show that its sender has nothing of a count left on it.
type wait struct{ lane, count int32 }

// waitsOf appends the lanes that a key left on its way to a count.
func (s *sender) waitsOf(waits []wait, key []byte, lane, assumed int32, counts []int32) []wait {
	for i := range stockHashes {
		if s.hashes&(1<<i) == 0 || len(key) == 0 || assumed <= s.floor {
			continue
		}
		hash := stockHashes[i].of(key)
		for _, count := range counts {
			left := wait{lane: int32(hash % uint32(count)), count: count}
			if count >= s.floor && count < assumed && left.lane != lane && !slices.Contains(waits, left) {
				waits = append(waits, left)
			}
		}
	}
	return waits
}

// over reports whether a wait has ended, by proof, because the lane has been quiet for long enough, or by the limit.
func (s *sender) over(w wait, settle time.Duration, now time.Time) bool {
	lane := s.lane(w.lane)
	if lane.reached > w.count {
		return true
	}
	// A sender that mixes counts for good, as a proxy may, must not keep the next cut waiting for good.
	if !s.quietSince(lane.lastOld, settle, now) && (s.away || now.Sub(s.switched) < longestHold) {
		return false
	}
	lane.abandoned = true
	return true
}

func (s *sender) quietSince(lastOld time.Time, settle time.Duration, now time.Time) bool {
	since := now.Add(-settle)
	return !s.away && !s.switched.After(since) && !s.excused.After(since) && !lastOld.After(since)
}
