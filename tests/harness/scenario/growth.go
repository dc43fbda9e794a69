package scenario

import (
	"slices"
	"strings"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

var oldKeys, newKeys = order.Keys("old", 200), order.Keys("new", 200)

// GrowthKeepsOrder grows a routed topic between two runs of a producer. No key
// may move or be out of order, and new keys must reach every partition.
func GrowthKeepsOrder(codec string) func(*testing.T, string, driver.Driver) {
	return func(t *testing.T, addr string, client driver.Driver) {
		t.Helper()
		s := newStage(t, addr, client)
		s.codec = codec
		s.create(fewPartitions, Routed)
		s.produceAcrossGrowth()
		moved, reached := s.placement()
		if moved != 0 {
			t.Errorf("%d keys lie on more than one partition", moved)
		}
		if reached != manyPartitions {
			t.Errorf("new keys reached %d partitions, want %d", reached, manyPartitions)
		}
		s.consumeTheRest()
	}
}

// UnroutedGrowthMovesKeys is the control: without routing, the same steps move keys.
func UnroutedGrowthMovesKeys(t *testing.T, addr string, client driver.Driver) {
	t.Helper()
	s := newStage(t, addr, client)
	s.create(fewPartitions, Unrouted)
	s.produceAcrossGrowth()
	if moved, _ := s.placement(); moved < len(oldKeys)/2 {
		t.Errorf("only %d of %d keys moved, so the client's choice was not kept", moved, len(oldKeys))
	}
}

// GrowthNeedsPartitioner follows the advice in the refusal to grow a keyed topic.
func GrowthNeedsPartitioner(t *testing.T, addr string, client driver.Driver) {
	t.Helper()
	s := newStage(t, addr, client)
	s.create(fewPartitions)
	s.produce(oldKeys, 2)

	err := s.admin().Grow(harness.Context(t), s.topic, manyPartitions)
	words := []string{"sticky", "none"}
	if client.Terse {
		words = []string{"POLICY_VIOLATION"}
	}
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("growth gave %v, want a refusal that says %s", err, word)
		}
	}
	if _, ends := s.broker.Bounds(s.topic.Name); len(ends) != fewPartitions {
		t.Fatalf("the refused growth left %d partitions", len(ends))
	}

	harness.Must(t, s.admin().Set(harness.Context(t), s.topic, "partitioner", "sticky"))
	s.grow()
	s.produce(oldKeys, 2)
	if moved, _ := s.placement(); moved != 0 {
		t.Errorf("%d keys left the partitions where the client's own hash had put them", moved)
	}
}

func (s *stage) produceAcrossGrowth() {
	s.t.Helper()
	s.produce(oldKeys, 5)
	s.grow()
	s.produce(slices.Concat(oldKeys, newKeys), 5)
}

// placement counts the keys on several partitions, and the partitions with new keys.
func (s *stage) placement() (moved, reached int) {
	s.t.Helper()
	homes, movedKeys, withNewKeys := map[string]int32{}, map[string]bool{}, map[int32]bool{}
	for _, record := range s.checkStored() {
		key := string(record.Key)
		if home, known := homes[key]; known && home != record.Partition {
			movedKeys[key] = true
		}
		homes[key] = record.Partition
		if strings.HasPrefix(key, "new") {
			withNewKeys[record.Partition] = true
		}
	}
	return len(movedKeys), len(withNewKeys)
}
