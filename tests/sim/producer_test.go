package sim

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/batch"
	"weir/core/broker"
	"weir/tests/harness/dice"
	"weir/tests/harness/raw"
)

var javaPartitioner = kgo.StickyKeyPartitioner(nil).ForTopic(topic)

// stockPartitioners are the clients' own, written apart from the broker's.
var stockPartitioners = []func(key []byte, count int32) int32{
	func(key []byte, count int32) int32 {
		return int32(javaPartitioner.Partition(&kgo.Record{Key: key}, int(count)))
	},
	func(key []byte, count int32) int32 { return int32(crc32.ChecksumIEEE(key) % uint32(count)) },
	func(key []byte, count int32) int32 {
		hash := fnv.New32a()
		_, _ = hash.Write(key)
		partition := int32(hash.Sum32()) % count
		return max(partition, -partition)
	},
}

type record struct {
	id       int
	key      []byte
	producer *producer
	count    int32 // that it was placed under
	created  time.Time
	// sent and acked are ticks. A record that is not acknowledged has 0.
	sent, acked int
}

// flight is a batch that has been formed. It is sent again, unchanged, until it is acknowledged.
type flight struct {
	lane, sequence int32
	records        []*record
	underWay       bool
}

type lane struct {
	buffer   []*record
	flights  []*flight
	sequence int32
	lastSend time.Time
}

type request struct {
	broker.ProduceRequest
	flights []*flight
	routed  bool
}

type producer struct {
	*world
	name      string
	partition func(key []byte, count int32) int32
	id        int64 // -1 unless it is idempotent
	// A backlogged producer may be far behind, so long as it keeps delivering.
	backlogged bool
	session    *broker.Session
	back       time.Time // when it may reconnect
	count      int32
	lanes      []lane
	requests   []*request
	// shown has the keys that it has had acknowledged on a routed topic, under its count.
	shown map[string]bool
}

func (w *world) addProducer() {
	p := &producer{
		world: w, name: fmt.Sprint("producer", len(w.producers)), partition: dice.Pick(w.random, stockPartitioners...), id: -1,
		backlogged: w.random.Chance(1, 3), count: w.partitions(), lanes: make([]lane, 32), shown: map[string]bool{},
	}
	p.session = w.broker.Connect(p.name)
	if w.random.Chance(2, 3) {
		var err error
		if p.id, _, err = w.broker.InitProducer(p.session, broker.InitProducer{}); !w.ok(err) {
			return
		}
	}
	w.logf("%s: id %d, count %d", p.name, p.id, p.count)
	w.producers = append(w.producers, p)
}

func (w *world) fillRoundRobin() {
	next := int32(0)
	p := &producer{world: w, name: "filler", id: -1, count: w.counts[0], lanes: make([]lane, 32), shown: map[string]bool{}}
	p.session, p.partition = w.broker.Connect(p.name), func([]byte, int32) int32 {
		next++
		return next % p.count
	}
	for range 40 {
		p.create(dice.Pick(w.random, w.keys...))
	}
	p.drain()
}

func (p *producer) step() {
	switch n := p.random.IntN(100); {
	case n < 35:
		// Half of the traffic is on a few keys, so that their records meet.
		for range 1 + p.random.IntN(8) {
			p.create(p.keys[p.random.IntN(dice.Pick(p.random, 5, len(p.keys)))])
		}
	case n < 37:
		p.create(nil)
	case n < 65:
		p.send(func(int32, *lane) int { return p.random.IntN(2) * (1 + p.random.IntN(6)) })
	case n < 85:
		p.await(p.random.Chance(1, 8))
	default:
		p.refresh()
	}
}

func (p *producer) create(key []byte) {
	p.tick++
	r := &record{id: len(p.records), key: key, producer: p, count: p.count, created: p.clock.Now(), sent: p.tick}
	l := &p.lanes[p.random.Int32N(p.count)]
	if key != nil {
		l = &p.lanes[p.partition(key, p.count)]
	}
	if len(l.buffer)+len(l.flights) == 0 {
		l.lastSend = r.created
	}
	p.records, l.buffer = append(p.records, r), append(l.buffer, r)
}

// refresh learns the topic's count. Alignment can only go by traffic, so a producer first shows enough of it for its
// hash and its present count to be known.
func (p *producer) refresh() {
	count := p.partitions()
	if count == p.count || p.session == nil {
		return
	}
	if len(p.shown) < len(p.keys) {
		for _, key := range p.keys {
			if !p.shown[string(key)] {
				p.create(key)
			}
		}
		p.drain()
		return
	}
	p.pass(time.Millisecond)
	p.logf("%s learns count %d", p.name, count)
	p.count = count
	clear(p.shown)
	for range p.random.IntN(12) {
		p.create(p.keys[p.random.IntN(5)])
	}
}

func (p *producer) isOn(count int32) bool {
	old := func(r *record) bool { return r.count != count }
	return p.count == count && !slices.ContainsFunc(p.lanes, func(l lane) bool {
		return slices.ContainsFunc(l.buffer, old) || slices.ContainsFunc(l.flights, func(f *flight) bool { return slices.ContainsFunc(f.records, old) })
	})
}

// send makes one request. From each lane it takes a batch that is due for a retry, or as many new records as take says.
func (p *producer) send(take func(number int32, l *lane) int) bool {
	if p.crashed != nil || p.clock.Now().Before(p.back) {
		return false
	}
	if p.session == nil {
		p.session = p.broker.Connect(p.name)
	}
	r := &request{ProduceRequest: broker.ProduceRequest{Acks: -1, Topics: []broker.ProduceTopic{{Name: topic}}}}
	for _, number := range p.random.Perm(int(p.count)) {
		if f := p.nextFlight(int32(number), take); f != nil {
			f.underWay, r.flights = true, append(r.flights, f)
			r.Topics[0].Batches = append(r.Topics[0].Batches, broker.ProduceBatch{Partition: f.lane, Records: p.encode(f)})
		}
	}
	if len(r.flights) > 0 {
		if r.routed = !p.mayBeUnrouted; !r.routed {
			d := p.describe()
			r.routed = d.Generations[len(d.Generations)-1].Plugin != ""
			p.mayBeUnrouted = !r.routed || d.Change != nil
		}
		p.broker.Produce(p.session, &r.ProduceRequest)
		p.requests = append(p.requests, r)
	}
	return len(r.flights) > 0
}

func (p *producer) nextFlight(number int32, take func(int32, *lane) int) *flight {
	l := &p.lanes[number]
	n := take(number, l)
	if i := slices.IndexFunc(l.flights, func(f *flight) bool { return !f.underWay }); i >= 0 && n > 0 {
		p.tally.retries++
		return l.flights[i]
	}
	// Without idempotence, Kafka keeps order only with one batch in flight.
	if n = min(n, len(l.buffer)); n == 0 || len(l.flights) == 5 || (p.id < 0 && len(l.flights) > 0) {
		return nil
	}
	f := &flight{lane: number, sequence: l.sequence, records: l.buffer[:n]}
	l.buffer, l.sequence, l.flights = l.buffer[n:], l.sequence+int32(n), append(l.flights, f)
	return f
}

func (p *producer) encode(f *flight) []byte {
	traits := batch.Traits{ProducerID: p.id, ProducerEpoch: int16(min(p.id, 0)), Codec: dice.Pick(p.random, batch.None, batch.None, batch.Snappy)}
	var builder batch.Builder
	builder.Start(nil, traits)
	for _, r := range f.records {
		p.logf("%s sends #%d %s of count %d by lane %d", p.name, r.id, r.key, r.count, f.lane)
		builder.Add(r.created.UnixMilli(), batch.AppendBody(nil, r.key, binary.BigEndian.AppendUint32(nil, uint32(r.id)), nil))
	}
	if p.id < 0 {
		return builder.Finish()
	}
	return raw.Numbered(builder.Finish(), f.sequence)
}

// await takes the reply to the oldest request. If that is lost, so are all after it.
func (p *producer) await(lost bool) {
	if len(p.requests) == 0 {
		return
	}
	r := p.requests[0]
	p.requests = p.requests[1:]
	r.Wait()
	for i, f := range r.flights {
		if f.underWay = false; !p.ok(r.Topics[0].Batches[i].Err) || lost {
			lost = true
			continue
		}
		p.tick++
		l := &p.lanes[f.lane]
		l.flights = slices.DeleteFunc(l.flights, func(other *flight) bool { return other == f })
		for _, record := range f.records {
			if record.acked = p.tick; record.count == p.count && record.key != nil && r.routed {
				p.shown[string(record.key)] = true
			}
		}
	}
	for lost && len(p.requests) > 0 {
		p.await(true)
	}
}

func (p *producer) awaitAll() {
	for len(p.requests) > 0 {
		p.await(false)
	}
}

func (p *producer) disconnect() {
	p.requests, p.session, p.back = nil, nil, p.clock.Now().Add(time.Duration(p.random.IntN(9000))*time.Millisecond)
	for i := range p.lanes {
		for _, f := range p.lanes[i].flights {
			f.underWay = false
		}
	}
}

// keepUp delivers what has waited for most of a second. A backlogged producer need only show that it has more.
func (p *producer) keepUp() {
	now := p.clock.Now()
	p.partitions()
	for number := range p.count {
		l := &p.lanes[number]
		if len(l.buffer)+len(l.flights) == 0 || now.Sub(l.lastSend) < 700*time.Millisecond {
			continue
		}
		n := len(l.buffer)
		if i := slices.IndexFunc(l.buffer, func(r *record) bool { return p.provablyOld(r, number) }); i >= 0 && p.backlogged && now.Sub(l.buffer[0].created) < 8*time.Second {
			n = i + 1
		}
		for rest := len(l.buffer) - n; len(l.buffer) > rest || len(l.flights) > 0; {
			p.awaitAll()
			sent := p.send(func(other int32, _ *lane) int {
				if other != number {
					return 0
				}
				return max(len(l.buffer)-rest, min(len(l.flights), 1))
			})
			if !sent && (p.crashed != nil || now.Before(p.back)) {
				return
			}
		}
		l.lastSend = now
	}
}

func (p *producer) provablyOld(r *record, lane int32) bool {
	return r.key != nil && r.count < p.count &&
		!slices.ContainsFunc(p.counts, func(count int32) bool { return count > r.count && p.partition(r.key, count) == lane })
}

// drain sends all that it can, and reports whether anything is left.
func (p *producer) drain() bool {
	for p.awaitAll(); p.send(func(int32, *lane) int { return 100 }); {
		p.awaitAll()
	}
	return slices.ContainsFunc(p.lanes, func(l lane) bool { return len(l.buffer)+len(l.flights) > 0 })
}
