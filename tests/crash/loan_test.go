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
