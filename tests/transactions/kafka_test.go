//go:build compat

package transactions

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func startKafka(t testing.TB, properties ...string) *proc.Server {
	t.Helper()
	kafka, err := proc.FetchKafka(t.Context())
	harness.Must(t, err)
	server, err := kafka.Start(t.Context(), t.TempDir(), properties...)
	harness.Must(t, err)
	t.Cleanup(server.Close)
	return server
}

// BenchmarkCommit times one producer's transactions of ten records, each broker on its defaults.
func BenchmarkCommit(b *testing.B) {
	for _, name := range []string{"weir", "kafka"} {
		b.Run(name, func(b *testing.B) {
			var endpoint harness.Endpoint
			if name == "weir" {
				endpoint = harness.Start(b).Endpoint
			} else {
				endpoint = harness.At(b, startKafka(b).Addr)
			}
			endpoint.CreateTopic("orders", 4)
			client := endpoint.Client(kgo.TransactionalID("timed"), kgo.DefaultProduceTopic("orders"))
			const warmUp = 10 * time.Second
			for began := time.Now(); time.Since(began) < warmUp; {
				commitTen(b, client)
			}
			for b.Loop() {
				commitTen(b, client)
			}
		})
	}
}

func commitTen(b *testing.B, client *kgo.Client) {
	b.Helper()
	harness.Must(b, client.BeginTransaction())
	var records []*kgo.Record
	for key := range byte(10) {
		records = append(records, kgo.KeySliceRecord([]byte{key}, make([]byte, 100)))
	}
	harness.Must(b, client.ProduceSync(b.Context(), records...).FirstErr())
	harness.Must(b, client.EndTransaction(b.Context(), kgo.TryCommit))
}

func TestApacheKafkaAnswersAlike(t *testing.T) {
	server := startKafka(t, "offsets.topic.num.partitions=1", "transaction.state.log.num.partitions=1",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms=100", "group.initial.rebalance.delay.ms=0")
	passing := []int16{
		kerr.ConcurrentTransactions.Code, kerr.CoordinatorLoadInProgress.Code, kerr.CoordinatorNotAvailable.Code,
		kerr.NotCoordinator.Code, kerr.NotLeaderForPartition.Code,
	}
	// Kafka makes its coordinators when they are first looked for.
	a := asker{t: t, to: dial(harness.At(t, server.Addr), kversion.V2_6_0()), passing: passing}
	for kind := range int8(2) {
		request := &kmsg.FindCoordinatorRequest{CoordinatorKey: "any", CoordinatorType: kind}
		harness.Must(t, errorOf(ask(a, request, func(r *kmsg.FindCoordinatorResponse) int16 { return r.ErrorCode })))
	}
	checkAnswers(t, server.Addr, passing...)
}
