package packages

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"testing"

	"weir/cli/load"
	"weir/tests/harness"
)

func wantOnlyTopics(t *testing.T, broker *harness.Broker, want ...string) {
	t.Helper()
	topics, err := broker.Kadm().ListTopics(harness.Context(t))
	harness.Must(t, err)
	groups, err := broker.Kadm().ListGroups(harness.Context(t))
	harness.Must(t, err)
	if !slices.Equal(topics.Names(), want) || len(groups) > 0 {
		t.Errorf("the broker has the topics %v and the groups %v", topics.Names(), groups.Groups())
	}
}

func TestBenchReportsWhatItStored(t *testing.T) {
	broker, sh := start(t)
	result := decoded[load.Result](sh, "bench --topic kept --keep --set partitioner=sticky --rate 200 --duration 1s --size 50 --keys 1 "+
		"--consumers 2 --consumer-cost 5ms --drain 2m")
	stored := broker.Stored("kept")
	if n := int64(len(stored)); n == 0 || n > 200 || result.Produced.Records != n || result.Consumed.Records != n || result.Lag.Left != 0 {
		t.Fatalf("%d records are stored, and it reports %+v, %+v and %+v", n, result.Produced, result.Consumed, result.Lag)
	}
	if string(stored[0].Key) != "key-0" || len(stored[0].Value) != 50 || result.Consumed.Latency.P50 < 5 {
		t.Errorf("it stored %q, %q, with the latency %+v", stored[0].Key, stored[0].Value, result.Consumed.Latency)
	}
	wantOnlyTopics(t, broker, "kept")
}

func TestBenchLeavesOtherTopicsAloneUnlessTold(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("orders", 1)
	sh.given("real").run("produce orders")
	sh.fails(1, "bench --topic orders", "--use-existing")
	sh.fails(4, "bench --topic missing --use-existing", "no topic")
	sh.fails(1, "bench --set retention.sm=1", "retention.ms")
	sh.fails(1, "bench --size 2000000 --consumers 0", "Lower --size")
	sh.fails(2, "bench --size 1", "from 16")
	sh.prints("real\n", "consume orders -e")
	slow := decoded[load.Result](sh, "bench --topic orders --use-existing --rate 20 --duration 500ms --consumer-cost 10s --drain 0")
	if n := int64(len(broker.Stored("orders"))); slow.Produced.Records != n-1 || slow.Lag.Left == 0 || slow.Lag.Left != n-1-slow.Consumed.Records {
		t.Errorf("%d records are stored, and it reports %+v and %+v", n, slow.Produced, slow.Lag)
	}
	wantOnlyTopics(t, broker, "orders")
}

func TestAnInterruptedBenchReportsAndCleansUp(t *testing.T) {
	broker, sh := start(t)
	var stdout strings.Builder
	bench := sh.command("bench --rate 100 --duration 1h")
	bench.Stdout = &stdout
	stderr, err := bench.StderrPipe()
	harness.Must(t, err)
	harness.Must(t, bench.Start())
	for progress := bufio.NewScanner(stderr); !strings.Contains(progress.Text(), "lag"); {
		if !progress.Scan() {
			t.Fatal("it showed no progress")
		}
	}
	harness.Must(t, bench.Process.Signal(os.Interrupt))
	if err := bench.Wait(); err != nil || !strings.Contains(stdout.String(), "at its peak") {
		t.Errorf("it ended with %v, and printed %q", err, &stdout)
	}
	wantOnlyTopics(t, broker)
}
