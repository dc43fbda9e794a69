//go:build compat

package compat

import (
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

// toolRun is one run of a class under org.apache.kafka.tools. In its arguments, BROKER stands for the flag that names the
// broker, and PLAN for a file of instructions.
type toolRun struct{ class, args, prints string }

var (
	basicToolRuns = []toolRun{
		{"BrokerApiVersionsCommand", "BROKER", `Fetch\(1\): 4 to \d+ \[usable`},
		{"GetOffsetShell", "BROKER --topic t", `t:0:1\n`},
		{"LogDirsCommand", "BROKER --describe", `"partition":"t-0","size":[1-9]`},
		{"MetadataQuorumCommand", "BROKER describe --status", `LeaderId: +1\n`},
		{"reassign.ReassignPartitionsCommand", "BROKER --verify --reassignment-json-file PLAN", `(?s)t-0 is completed.*Clearing topic-level`},
	}
	furtherToolRuns = []toolRun{
		{"ClusterTool", "cluster-id BROKER", `Cluster ID: \S{22}`},
		{"ClusterTool", "list-endpoints BROKER", `1 +127\.0\.0\.1`},
		{"ConfigCommand", "BROKER --describe --entity-type topics", `segment\.ms=86400000`},
		{"FeatureCommand", "BROKER describe", `group\.version\s.*FinalizedVersionLevel: 1`},
		{"FeatureCommand", "BROKER upgrade --feature group.version=1", `group\.version was upgraded to 1`},
		{"GetOffsetShell", "BROKER --topic t --time earliest-local", `t:0:0\n`},
		{"LeaderElectionCommand", "BROKER --election-type preferred --topic t --partition 0", `Valid replica already elected`},
		{"MetadataQuorumCommand", "BROKER describe --replication", `\n1\s.*Leader`},
		{"reassign.ReassignPartitionsCommand", "BROKER --execute --reassignment-json-file PLAN", `Successfully started`},
		{"reassign.ReassignPartitionsCommand", "BROKER --list", `No partition reassignments found`},
		{"TopicCommand", "BROKER --describe --topic t --partition-size-limit-per-response 2", `Partition: 4\s+Leader: 1`},
	}
)

func TestClusterTools(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("t", 5, "segment.ms=86400000")
	producer := broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	harness.Must(t, producer.ProduceSync(harness.Context(t), &kgo.Record{Topic: "t"}).FirstErr())
	plan := harness.TempFile(t, "plan.json", `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1]}]}`)
	runs := basicToolRuns
	if *full {
		runs = append(runs, furtherToolRuns...)
	}
	runTools(t, broker.Addr, plan, runs)
}

func runTools(t *testing.T, addr, plan string, runs []toolRun) {
	t.Helper()
	kafka := fetchKafka(t)
	for _, r := range runs {
		args := strings.Fields(strings.NewReplacer("BROKER", "--bootstrap-server "+addr, "PLAN", plan).Replace(r.args))
		output, err := run(kafka.Tool(harness.Context(t), "org.apache.kafka.tools."+r.class, args...))
		if err != nil || !regexp.MustCompile(r.prints).MatchString(output) {
			t.Errorf("%s %s printed no %s: %v\n%s", r.class, r.args, r.prints, err, output)
		}
	}
}
