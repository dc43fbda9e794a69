package crash

import (
	"slices"
	"testing"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
)

// lend stores a batch, and returns its request once that is answered.
func (s *shop) lend(topic string, encoded []byte) *request {
	s.t.Helper()
	r, outcome := s.submit(topic, 0, encoded)
	r.Wait()
	s.must(outcome.Err)
	return r
}

func TestOnlyABatchThatWaitsAsItWasSentKeepsItsRequest(t *testing.T) {
	for name, test := range map[string]struct {
		settings catalog.Values
		codec    batch.Codec
		size     int
		kept     bool
	}{
		"riding":       {size: 16 << 10, kept: true},
		"small":        {size: 100},
		"direct":       {size: 200 << 10},
		"recompressed": {size: 16 << 10, codec: batch.Gzip, settings: catalog.Values{"compression.type": "uncompressed"}},
	} {
		s := newShop(t, vfs.NewSim(1), broker.Tuning{})
		s.create("t", test.settings)
		traits := anonymous
		traits.Codec = test.codec
		if kept := s.lend("t", oneRecord(traits, -1, 0, test.size)).returns == 0; kept != test.kept || s.numbers("t", 0) != 1 {
			t.Errorf("%s: kept is %t, and %d records are stored", name, kept, s.numbers("t", 0))
		}
	}
}

func TestRequestsTakeHalfOfTheBufferAtMostAndAllComeBack(t *testing.T) {
	const count, size, room = 7, 15 << 10, 4
	s := newShop(t, vfs.NewSim(1), broker.Tuning{BufferBytes: 2 * room * 16 << 10})
	for _, way := range []struct {
		name    string
		release func(topic string)
	}{
		{"checkpoint", func(string) { s.clock.Advance(2 * time.Minute) }},
		{"deletion", func(topic string) {
			s.must(s.DeleteTopic(s.session, topic))
			s.clock.Advance(time.Second)
		}},
		{"stop", func(string) { s.must(s.Close()) }},
	} {
		s.create(way.name, nil)
		var requests []*request
		most := 0
		for number := range count {
			requests = append(requests, s.lend(way.name, oneRecord(anonymous, -1, number, size)))
			most = max(most, len(slices.DeleteFunc(slices.Clone(requests), func(r *request) bool { return r.returns > 0 })))
		}
		if stored := s.numbers(way.name, 0); most != room || stored != count {
			t.Errorf("before the %s, up to %d requests were kept, and %d records stored", way.name, most, stored)
		}
		if way.release(way.name); slices.ContainsFunc(requests, func(r *request) bool { return r.returns != 1 }) {
			t.Errorf("after the %s, a request has not come back exactly once", way.name)
		}
	}
}

// toBoth is a request's share for a topic: a number of one size for partition 0, and of another for partition 1.
func toBoth(topic string, number, size0, size1 int) broker.ProduceTopic {
	return broker.ProduceTopic{Name: topic, Batches: []broker.ProduceBatch{
		{Partition: 0, Records: oneRecord(anonymous, -1, number, size0)}, {Partition: 1, Records: oneRecord(anonymous, -1, number, size1)},
	}}
}

func TestARequestIsKeptUntilItsLastBatchIsWritten(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	s.create("a", nil)
	s.create("b", nil)
	shared := s.submitAll(toBoth("a", 0, 3000, 3000), toBoth("b", 0, 3000, 3000))
	shared.Wait()
	for _, topic := range []string{"a", "b"} {
		for partition := range int32(2) {
			if stored := s.numbers(topic, partition); shared.returns != 0 || stored != 1 {
				t.Fatalf("%s/%d has %d records, and the request has come back %d times", topic, partition, stored, shared.returns)
			}
			s.must(s.produce(topic, partition, oneRecord(anonymous, -1, 1, 200<<10))) // direct, so it takes the first along
		}
	}
	if shared.returns != 1 {
		t.Errorf("with all written, the request has come back %d times", shared.returns)
	}
	mostlyDirect := s.submitAll(toBoth("a", 2, 3000, 200<<10))
	if mostlyDirect.Wait(); mostlyDirect.returns != 1 {
		t.Error("a large request is kept for one small batch")
	}
}

func TestBatchesOfMixedSizesStillGatherForAFullWrite(t *testing.T) {
	for _, sizes := range [][]int{{2100, 100}, {2100, 1800}, {8000, 1000}, {17000, 100}, {40000, 100, 100}} {
		s := newShop(t, vfs.NewSim(1), broker.Tuning{})
		s.create("t", nil)
		count, bytes := 0, 0
		for ; len(files(s.disk, "topics")) == 0; count++ {
			encoded := oneRecord(anonymous, -1, count, sizes[count%len(sizes)])
			s.lend("t", encoded)
			bytes += len(encoded)
		}
		if stored := s.numbers("t", 0); bytes < 230<<10 || stored != count {
			t.Errorf("with sizes %v, the first write came after %d bytes, and %d of %d records are stored", sizes, bytes, stored, count)
		}
	}
}
