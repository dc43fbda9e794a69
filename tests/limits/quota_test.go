package limits

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/tests/harness"
)

func alterQuota(t *testing.T, b *harness.Broker, kind, name string, op kadm.AlterClientQuotaOp) {
	t.Helper()
	altered, err := b.Kadm().AlterClientQuotas(harness.Context(t), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: kind, Name: &name}}, Ops: []kadm.AlterClientQuotaOp{op},
	}})
	harness.Must(t, err)
	harness.Must(t, altered[0].Err)
}

func TestAProducerIsToldAndPausedAlsoAfterAKill(t *testing.T) {
	t.Parallel()
	b := harness.Start(t)
	b.CreateTopic("t", 1)
	alterQuota(t, b, "client-id", "raw", kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Value: 100_000})
	request := produce("t", zeros(batch.None, -1, 1, 150_000)) // half a second more than the burst
	for _, stop := range []func(){b.Kill, b.Stop} {
		stop()
		b.Restart()
		conn, sent := harness.Dial(t, b.Addr), time.Now()
		if told := harness.Ask[*kmsg.ProduceResponse](t, conn, request).ThrottleMillis; told < 500 || told > 502 {
			t.Fatalf("the throttle time is %d ms", told)
		}
		harness.Ask[*kmsg.ApiVersionsResponse](t, conn, &kmsg.ApiVersionsRequest{})
		if waited := time.Since(sent); waited < 500*time.Millisecond {
			t.Fatalf("the next request was answered after %v", waited)
		}
	}
	other, err := b.Client(kgo.ClientID("other")).SeedBrokers()[0].Request(harness.Context(t), produce("t", zeros(batch.None, -1, 1, 500_000)))
	harness.Must(t, err)
	alterQuota(t, b, "client-id", "raw", kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Remove: true})
	if told := other.(*kmsg.ProduceResponse).ThrottleMillis + harness.Ask[*kmsg.ProduceResponse](t, harness.Dial(t, b.Addr), request).ThrottleMillis; told != 0 {
		t.Fatalf("a client without a quota was told to wait %d ms", told)
	}
}

func TestAConsumerGetsEverythingAtItsRate(t *testing.T) {
	t.Parallel()
	b := harness.Start(t)
	b.CreateTopic("t", 1)
	conn := harness.Dial(t, b.Addr)
	for range 12 {
		wantCode(t, produceCode(t, conn, produce("t", zeros(batch.None, -1, 1, 30_000))), nil)
	}
	alterQuota(t, b, "user", "ANONYMOUS", kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Value: 100_000})
	began := time.Now()
	// The burst is free, and the last reply is paid for after it has come.
	if got := len(b.Stored("t")); got != 12 || time.Since(began) < 1600*time.Millisecond {
		t.Fatalf("%d records came in %v", got, time.Since(began))
	}
}

func TestAPausedConnectionDoesNotDelayAStop(t *testing.T) {
	t.Parallel()
	b := harness.Start(t)
	b.CreateTopic("t", 1)
	alterQuota(t, b, "client-id", "raw", kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Value: 1})
	if told := harness.Ask[*kmsg.ProduceResponse](t, harness.Dial(t, b.Addr), produce("t", zeros(batch.None, -1, 1, 1000))).ThrottleMillis; told != 600_000 {
		t.Fatalf("the throttle time is %d ms", told)
	}
	b.Stop()
}

// After a growth, a key's newer record overtakes an older one, which is still to come by the old lane. The quota keeps
// that one back for longer than the lane takes to settle.
func TestAThrottledProducersOldLaneIsWaitedFor(t *testing.T) {
	t.Parallel()
	b := harness.Start(t)
	b.CreateTopic("t", 2, "partitioner=sticky", "lane.settle.ms=2s")
	alterQuota(t, b, "client-id", "raw", kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Value: 10_000})
	conn := harness.Dial(t, b.Addr)
	lane := func(count int) int32 {
		return int32(kgo.StickyKeyPartitioner(nil).ForTopic("t").Partition(&kgo.Record{Key: []byte("k")}, count))
	}
	grown := 3
	for lane(grown) == lane(2) {
		grown++
	}
	request := func(count, valueBytes int) *kmsg.ProduceRequest {
		request := produce("t", zeros(batch.None, -1, 1, valueBytes))
		request.Topics[0].Partitions[0].Partition = lane(count)
		return request
	}
	sizes := []int{1, 2, 40_000}
	wantCode(t, produceCode(t, conn, request(2, sizes[0])), nil)
	_, err := b.Kadm().UpdatePartitions(harness.Context(t), grown, "t")
	harness.Must(t, err)
	wantCode(t, produceCode(t, conn, request(grown, sizes[2])), nil)
	wantCode(t, produceCode(t, conn, request(2, sizes[1])), nil)
	var stored []int
	harness.Eventually(t, "the held record is stored", func() bool {
		stored = nil
		for _, record := range b.Stored("t") {
			stored = append(stored, len(record.Value))
		}
		return len(stored) == len(sizes)
	})
	if !slices.Equal(stored, sizes) {
		t.Fatalf("the order is %v", stored)
	}
}
