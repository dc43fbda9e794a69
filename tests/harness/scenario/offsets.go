package scenario

import (
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
)

// SplitOffsets checks what a producer's application is told on a routed topic:
// the true offset of a batch stored whole on its lane, and otherwise none.
func SplitOffsets(t *testing.T, addr string, client driver.Driver) {
	t.Helper()
	s := newStage(t, addr, client)

	// With one partition, every batch stays whole.
	s.create(1, Routed)
	for i, told := range s.acknowledgements(oldKeys) {
		if told.Offset != int64(i) {
			t.Fatalf("record %d of a whole batch was given offset %d", i, told.Offset)
		}
	}

	// Now a batch mixes old keys, which stay on partition 0, with new ones.
	s.grow()
	var mixed []string
	for i := range oldKeys {
		mixed = append(mixed, oldKeys[i], newKeys[i])
	}
	told := s.acknowledgements(mixed)
	stored := s.storedByPlace()
	withoutOffset := 0
	for _, p := range told {
		there, exists := stored[place{p.Partition, p.Offset}]
		switch {
		case isNoOffset(client, p.Offset, len(told)):
			withoutOffset++
		case !exists || p.Key != "" && there != p: // not every client says which record it means
			t.Fatalf("the application was told %+v, but that place holds %+v", p, there)
		}
	}
	if withoutOffset < len(oldKeys)/2 {
		t.Errorf("only %d of %d records had no offset, though most old keys left their lanes", withoutOffset, len(told))
	}
}

func isNoOffset(client driver.Driver, offset int64, records int) bool {
	if client.NoOffset == driver.MinusOne {
		return offset == driver.MinusOne
	}
	return offset >= client.NoOffset && offset < client.NoOffset+int64(records)
}

func (s *stage) acknowledgements(keys []string) []driver.Placed {
	s.t.Helper()
	told, err := s.client.Acknowledgements(harness.Context(s.t), s.job(keys, 1))
	harness.Must(s.t, err)
	if len(told) != len(keys) {
		s.t.Fatalf("%d of %d records were acknowledged", len(told), len(keys))
	}
	return told
}

type place struct {
	partition int32
	offset    int64
}

func (s *stage) storedByPlace() map[place]driver.Placed {
	s.t.Helper()
	stored := map[place]driver.Placed{}
	for _, record := range s.checkStored() {
		stored[place{record.Partition, record.Offset}] = franzgo.Placed(record)
	}
	return stored
}
