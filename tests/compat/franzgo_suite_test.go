//go:build compat

package compat

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

// franzGoTests are those of franz-go's own tests that use a broker and pass on one broker of Apache Kafka, share groups aside.
var franzGoTests = strings.Fields(`
	Test848RegexBrokerResolves TestAddRemovePartitions TestClient_Produce TestClient_ProduceLargeMessages
	TestClient_ProduceLargeMessages/LargeMessage_FailureBroker TestClient_ProduceLargeMessages/LargeMessage_FailureClient
	TestConsumeMaxDecompressBatchBytes TestDirectPartitionPurge TestGroupETL TestGroupETL/cooperative-sticky
	TestGroupETL/cooperative-sticky/static TestGroupETL/range TestGroupETL/range/848 TestGroupETL/sticky/848
	TestGroupETL/sticky/848/static TestGroupSimple TestGroupSimple/848 TestGroupSimple/classic TestHookPollStart
	TestHookPollStart/PollFetches TestHookPollStart/PollRecords TestIssue325 TestIssue337 TestIssue434 TestIssue523
	TestIssue523/roundrobin TestIssue523/sticky TestIssue769 TestIssue810 TestIssue831 TestIssue865
	TestIssueFetchLargerThanBrokerMaxReadBytes TestIssueProduceSyncManualPartitionNegativeDoesNotPanic TestPauseIssue489
	TestPauseIssueOct2023 TestPooling TestTxnEtl TestTxnEtl/cooperative-sticky TestTxnEtl/cooperative-sticky/static TestTxnEtl/range
	TestTxnEtl/range/848 TestTxnEtl/sticky/848 TestTxnEtl/sticky/848/static
`)

// runFranzGoTests runs them from the module cache, unchanged. Each must pass: one that skips itself has not.
func runFranzGoTests(t *testing.T) {
	t.Helper()
	t.Parallel()
	topLevel := slices.DeleteFunc(slices.Clone(franzGoTests), func(name string) bool { return strings.Contains(name, "/") })
	cmd := proc.Command(t.Context(), "go", "test", "-json", "-count=1", "-vet=off", "-timeout=20m",
		"-run=^("+strings.Join(topLevel, "|")+")$", "github.com/twmb/franz-go/pkg/kgo")
	cmd.Env = append(os.Environ(), "KGO_SEEDS="+harness.Start(t).Addr, "KGO_TEST_RF=1", "KGO_TEST_RECORDS=20000")
	printed, err := cmd.CombinedOutput()

	outcomes, outputs := map[string]string{}, map[string][]string{}
	for line := range bytes.Lines(printed) {
		var event struct{ Action, Test, Output string }
		if json.Unmarshal(line, &event) != nil {
			event.Output = string(line)
		}
		outcomes[event.Test], outputs[event.Test] = event.Action, append(outputs[event.Test], event.Output)
	}
	lastWords := func(test string) string { return strings.Join(outputs[test][max(0, len(outputs[test])-30):], "") }
	for _, name := range franzGoTests {
		if outcomes[name] != "pass" {
			t.Errorf("%s ended with %q:\n%s", name, outcomes[name], lastWords(name))
		}
	}
	if err != nil {
		t.Errorf("%s: %v\n%s", cmd, err, lastWords(""))
	}
}
