//go:build compat

package compat

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

// recordToolRuns depend on those before them.
var recordToolRuns = []toolRun{
	{"VerifiableProducer", "BROKER --topic checked --max-messages 100", `"sent":100,"acked":100`},
	{"VerifiableConsumer", "BROKER --topic checked --group-id checker --max-messages 100", `"offsets_committed".*"offset":100\}\],"success":true`},
	{"DeleteRecordsCommand", "BROKER --offset-json-file PLAN", `checked-0\s+low_watermark: 40\n`},
	{"ProducerPerformance", "BROKER --topic load --num-records 1000 --record-size 100 --throughput -1", `(?m)^1000 records sent`},
	{"ConsumerPerformance", "BROKER --topic load --num-records 1000 --timeout 100000", `, 0\.0954, [\d.]+, 1000, `},
	{"EndToEndLatency", "BROKER --topic echo --num-records 20 --producer-acks all --record-size 100", `Percentiles: 50th`},
}

func TestRecordTools(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("checked", 1)
	broker.CreateTopic("load", 3)
	plan := harness.TempFile(t, "plan.json", `{"version":1,"partitions":[{"topic":"checked","partition":0,"offset":40}]}`)
	runTools(t, broker.Addr, plan, recordToolRuns)
	if starts, ends := broker.Bounds("checked"); starts[0] != 40 || ends[0] != 100 {
		t.Errorf("the topic runs from %d to %d, want from 40 to 100", starts[0], ends[0])
	}
}

func TestTransactionsTool(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("ledger", 1)
	producer := broker.Client(kgo.TransactionalID("teller"), kgo.TransactionTimeout(15*time.Minute))
	harness.Must(t, producer.BeginTransaction())
	harness.Must(t, producer.ProduceSync(harness.Context(t), &kgo.Record{Topic: "ledger"}).FirstErr())
	runs := []toolRun{{"TransactionsCommand", "BROKER describe --transactional-id teller", `teller\s.*Ongoing\s+900000\s.*ledger-0`}}
	if *full {
		runs = slices.Concat(runs, []toolRun{
			{"TransactionsCommand", "BROKER list", `teller\s+1\s+\d+\s+Ongoing`},
			{"TransactionsCommand", "BROKER describe-producers --topic ledger --partition 0", `\n\d+\s+0\s+-?\d+\s+0\s+\d+\s+0\s*\n`},
			{"TransactionsCommand", "BROKER find-hanging --broker-id 1 --max-transaction-timeout 0", `Duration\(min\)\s*$`},
			{"TransactionsCommand", "BROKER forceTerminateTransaction --transactionalId teller", ``},
			{"TransactionsCommand", "BROKER list", `teller\s+1\s+\d+\s+(Empty|CompleteAbort)`},
		})
	}
	runTools(t, broker.Addr, "", runs)
}
