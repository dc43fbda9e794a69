package crash

import (
	"encoding/binary"
	"errors"
	"slices"

	"weir/core/batch"
	"weir/core/broker"
	"weir/tests/harness/dice"
)

// producer is a topic's idempotent producer, which keeps several requests in flight.
type producer struct {
	traits    *batch.Traits // nil until it has an id
	sequences [lanes]int32
	flights   []*flight
	// stalled is set by an error, until the next life.
	stalled bool
}

// flight is a batch that is sent, unchanged, until it is acknowledged.
type flight struct {
	lane    int32
	records []*record
	encoded []byte
	request *request // nil until it is sent in this life
	outcome *broker.ProduceBatch
}

// resume follows a restart. A producer whose acknowledged batches may be lost has to start afresh.
func (p *producer) resume(afresh bool) {
	if p.stalled = false; afresh {
		*p = producer{}
	}
	for _, f := range p.flights {
		f.request = nil
	}
}

// newRecords makes a few records for a lane. Transactions have keys of their own, the upper half.
func (w *world) newRecords(t *topic, lane int32, in *transaction) (records []*record, bodies [][]byte) {
	for range 1 + w.random.IntN(3) {
		r := &record{id: len(w.records), key: byte(int(lane) + lanes*w.random.IntN(keys/lanes/2)), topic: t, in: in}
		if in != nil {
			r.key += keys / 2
		}
		value := append(binary.BigEndian.AppendUint32(nil, uint32(r.id)), make([]byte, w.random.IntN(dice.Pick(w.random, 20, 250)))...)
		for i := 4; i < len(value); i++ {
			value[i] = 'v' // not zero, which a lost block would pass for
		}
		w.records, t.records = append(w.records, r), append(t.records, r)
		records, bodies = append(records, r), append(bodies, batch.AppendBody(nil, []byte{'a' + r.key}, value, nil))
	}
	return records, bodies
}

// send submits a batch that is due for a retry, or else a new one. It does not wait.
func (t *topic) send(w *world) {
	if t.traits == nil || t.stalled || t.partitions.allows(0) {
		return
	}
	i := slices.IndexFunc(t.flights, func(f *flight) bool { return f.request == nil })
	if i < 0 {
		if i = len(t.flights); i == 5 {
			return
		}
		lane := w.random.Int32N(lanes)
		records, bodies := w.newRecords(t, lane, nil)
		t.flights = append(t.flights, &flight{lane: lane, records: records, encoded: encode(*t.traits, t.sequences[lane], w.clock.Now(), bodies...)})
		t.sequences[lane] += int32(len(records))
	}
	f := t.flights[i]
	for _, r := range f.records {
		r.sent = w.clock.Now()
	}
	logf("send %d to %d to %s/%d", f.records[0].id, f.records[len(f.records)-1].id, t.name, f.lane)
	f.request, f.outcome = w.server.submit(t.name, f.lane, f.encoded)
	t.stalled = !w.ok(f.outcome.Err)
}

// await takes the reply to the oldest request.
func (t *topic) await(w *world) bool {
	if len(t.flights) == 0 || t.flights[0].request == nil {
		return false
	}
	f := t.flights[0]
	if f.request.Wait(); !w.ok(f.outcome.Err) {
		t.stalled = true
		return false
	}
	t.flights = t.flights[1:]
	logf("acknowledged %d at %d", f.records[0].id, f.outcome.BaseOffset)
	for i, r := range f.records {
		if r.promise(); f.outcome.BaseOffset != broker.NoOffset {
			w.notePlace(r, place{f.lane, f.outcome.BaseOffset + int64(i)})
		}
	}
	return true
}

func (w *world) notePlace(r *record, at place) {
	w.report(r.topic.checkPlace(r, at))
	r.place, r.topic.places[at] = &at, r
}

func (w *world) produce(t *topic) {
	if t.traits == nil {
		id, _, err := w.server.InitProducer(w.server.session, broker.InitProducer{ID: -1, Epoch: -1})
		if !w.ok(err) {
			return
		}
		t.traits = &batch.Traits{ProducerID: id}
	}
	for range w.random.IntN(4) {
		t.send(w)
	}
	for range w.random.IntN(5) {
		t.await(w)
	}
}

// transact takes a transaction over two topics and an offset up to its end, or ends it.
func (w *world) transact() {
	s, x := w.server, w.open
	if x == nil {
		w.transactions++
		w.open = &transaction{number: w.transactions}
		w.open.ready = w.ok(w.fill(w.open))
		return
	}
	if !x.ready || x.outcome != undecided {
		return
	}
	end := dice.Pick(w.random, committed, committed, aborted)
	if x.ready = end == committed; x.ready {
		x.outcome = committing
	}
	logf("end transaction %d: commit %v", x.number, x.ready)
	if w.ok(s.EndTransaction(s.session, w.caller(), x.ready)) {
		w.tally["transactions"]++
		w.decide(x, end)
	}
}

func (w *world) fill(x *transaction) error {
	s, caller := w.server, w.caller()
	for _, t := range []*topic{w.topics[plain], w.topics[routed]} {
		lane := w.random.Int32N(lanes)
		if err := s.AddPartitionsToTransaction(s.session, caller, []broker.TopicPartitions{{Topic: t.name, Partitions: []int32{lane}}})[0][0]; err != nil {
			return err
		}
		records, bodies := w.newRecords(t, lane, x)
		logf("transaction %d sends %d to %s/%d", x.number, records[0].id, t.name, lane)
		traits := batch.Traits{Transactional: true, ProducerID: caller.ID, ProducerEpoch: caller.Epoch}
		x.records = append(x.records, records...)
		sequence := t.transactional[lane]
		t.transactional[lane] += int32(len(records))
		if err := s.produce(t.name, lane, encode(traits, sequence, w.clock.Now(), bodies...)); err != nil {
			return err
		}
	}
	if err := s.AddGroupToTransaction(s.session, caller, transactionGroup); err != nil {
		return err
	}
	request := commitOf(transactionGroup, w.topics[plain].name, 0, x.number)
	return errors.Join(s.StageOffsets(s.session, caller, request), request.Topics[0].Partitions[0].Err)
}
