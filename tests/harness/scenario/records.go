package scenario

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

// RoundTrip produces to a plain topic and consumes in a group, twice. The
// second consumer must go on from the first one's commit.
func RoundTrip(codec string) func(*testing.T, string, driver.Driver) {
	return func(t *testing.T, addr string, client driver.Driver) {
		t.Helper()
		s := newStage(t, addr, client)
		s.codec = codec
		s.create(fewPartitions)
		for range 2 {
			s.produce(order.Keys("key", 50), 10)
			s.consumeTheRest()
		}
		s.checkStored()
	}
}

// checkStored returns the topic's records, having checked their count and codec.
func (s *stage) checkStored() []*kgo.Record {
	s.t.Helper()
	stored := s.broker.Stored(s.topic.Name)
	if len(stored) != s.checker.Made() {
		s.t.Errorf("the topic holds %d records, want %d", len(stored), s.checker.Made())
	}
	byCodec := map[string]int{}
	for _, record := range stored {
		byCodec[driver.Codecs[record.Attrs.CompressionType()]]++
	}
	// A client may leave a small batch uncompressed.
	if s.codec != "" && byCodec[s.codec] < len(stored)/2 {
		s.t.Errorf("sent with %s, but the stored records by codec are %v", s.codec, byCodec)
	}
	return stored
}
