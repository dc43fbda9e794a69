package limits

// Some requests are checked twice, and the first check has changed their bytes.

import (
	"fmt"
	"slices"
	"testing"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/tests/harness"
)

var appendTime = catalog.Values{"message.timestamp.type": "LogAppendTime"}

func TestARequestThatOutgrowsItsBenchKeepsItsAppendTime(t *testing.T) {
	t.Parallel()
	c := openCore(t, catalog.DefaultLimits(), broker.Tuning{})
	c.create("t", 2, appendTime)
	batches := []broker.ProduceBatch{{Partition: 0, Records: zeros(batch.Zstd, -1, 1, 100)}, {Partition: 1, Records: zeros(batch.Zstd, -1, 40, 500<<10)}}
	request := &broker.ProduceRequest{Acks: -1, AllowZstd: true, Topics: []broker.ProduceTopic{{Name: "t", Batches: batches}}}
	c.Produce(c.session, request)
	request.Wait()
	for _, outcome := range batches {
		if outcome.Err != nil || outcome.LogAppendTime != c.clock.Now().UnixMilli() {
			t.Errorf("partition %d has the time %d: %v", outcome.Partition, outcome.LogAppendTime, outcome.Err)
		}
	}
}

func TestARequestThatAChangeOfSettingsOvertakesKeepsItsAppendTime(t *testing.T) {
	t.Parallel()
	c := openCore(t, catalog.DefaultLimits(), broker.Tuning{})
	c.create("t", 1, appendTime)
	slow := zeros(batch.Gzip, -1, 20, 500<<10)
	for round := range 20 {
		sent := make(chan error, 1)
		go func() { sent <- c.send("t", 0, slices.Clone(slow)) }()
		for admin, change := c.Connect("admin"), 0; len(sent) == 0; change++ {
			setting := catalog.Values{"retention.bytes": fmt.Sprint(1<<40 + change)}
			harness.Must(t, c.AlterTopic(t.Context(), admin, "t", broker.Alteration{Set: setting}))
		}
		if err := <-sent; err != nil {
			t.Fatalf("in round %d: %v", round, err)
		}
	}
}
