package kafka

import (
	"fmt"
	"runtime"
	"testing"

	"weir/core/broker"
)

// One large topic stays quiet, while more and more small ones have news.
func TestASessionTakesMemoryInProportionToItsPartitions(t *testing.T) {
	const smallTopics, largePartitions, allowedBytesEach = 200, 2000, 2000
	session, call := fetchSession{budget: new(sessionBudget)}, new(fetchCall)
	large := broker.FetchTopic{Name: "large"}
	for number := range int32(largePartitions) {
		large.Partitions = append(large.Partitions, broker.FetchPartition{Partition: number})
	}
	call.request.Topics = append(call.request.Topics, large)
	for i := range smallTopics {
		call.request.Topics = append(call.request.Topics, broker.FetchTopic{Name: fmt.Sprint(i), Partitions: make([]broker.FetchPartition, 1)})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for round := range smallTopics {
		if err := session.begin(call); err != nil {
			t.Fatal(err)
		}
		for _, topic := range call.request.Topics[1:][:round] {
			topic.Partitions[0].HighWatermark = int64(round)
		}
		if session.narrow(call); round > 0 && len(call.request.Topics) != round {
			t.Fatalf("reply %d tells of %d topics", round, len(call.request.Topics))
		}
		call.sessionID, call.sessionEpoch, call.request.Topics = session.id, session.epoch, call.request.Topics[:0]
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / (smallTopics + largePartitions); each > allowedBytesEach {
		t.Errorf("the session took %d bytes for each partition", each)
	}
}
