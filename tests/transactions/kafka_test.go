//go:build compat

package transactions

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func TestApacheKafkaAnswersAlike(t *testing.T) {
	kafka, err := proc.FetchKafka(t.Context())
	harness.Must(t, err)
	server, err := kafka.Start(t.Context(), t.TempDir(), "offsets.topic.num.partitions=1", "transaction.state.log.num.partitions=1",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms=100", "group.initial.rebalance.delay.ms=0")
	harness.Must(t, err)
	t.Cleanup(server.Close)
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
