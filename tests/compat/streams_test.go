//go:build compat

package compat

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/scenario"
)

// TestStreamsCountsExactlyOnce kills an aggregation with a repartition topic and a state store inside a transaction.
// Most of its time is the 45 s for which Streams' default keeps the dead member in the group.
func TestStreamsCountsExactlyOnce(t *testing.T) {
	t.Parallel()
	t.Run("plain input", func(t *testing.T) { checkStreams(t, scenario.Unrouted, false) })
	if *full {
		t.Run("routed input", func(t *testing.T) { checkStreams(t, scenario.Routed, false) })
		t.Run("broker killed too", func(t *testing.T) { checkStreams(t, scenario.Unrouted, true) })
	}
}

func checkStreams(t *testing.T, input string, killBroker bool) {
	t.Helper()
	t.Parallel()
	broker, state := harness.Start(t), t.TempDir()
	broker.CreateTopic("visits", 2, input)
	broker.CreateTopic("counts", 2)
	pages := &tally{
		t: t, sent: map[string]int{}, counted: map[string]int{},
		client: broker.Client(kgo.ConsumeTopics("counts"), kgo.FetchIsolationLevel(kgo.ReadCommitted())),
	}

	counter, admin := launch(t, javaProgram(t, "Counts", broker.Addr, state)), broker.Kadm()
	pages.visit()
	counter.await("the first counts", pages.exact)
	harness.Eventually(t, "the application to be frozen with state in an open transaction", func() bool {
		harness.Must(t, counter.cmd.Process.Signal(syscall.SIGCONT))
		pages.visit()
		time.Sleep(30 * time.Millisecond)
		harness.Must(t, counter.cmd.Process.Signal(syscall.SIGSTOP))
		time.Sleep(100 * time.Millisecond) // for a commit that is on its way
		return hasOpenChangelog(t, admin)
	})
	counter.end(syscall.SIGKILL)
	if killBroker {
		broker.Kill()
		broker.Restart()
	}

	pages.visit()
	counter = launch(t, javaProgram(t, "Counts", broker.Addr, state))
	counter.await("exact counts after the restart", pages.exact)
	// Whatever was still to be counted twice comes before these.
	pages.visit()
	counter.await("exact counts of later records", pages.exact)
}

// hasOpenChangelog reports whether the state store's topic has records that are not committed.
func hasOpenChangelog(t *testing.T, admin *kadm.Client) bool {
	t.Helper()
	const changelog = "counter-totals-changelog"
	ends, err := admin.ListEndOffsets(harness.Context(t), changelog)
	harness.Must(t, err)
	harness.Must(t, ends.Error())
	stable, err := admin.ListCommittedOffsets(harness.Context(t), changelog)
	harness.Must(t, err)
	return slices.ContainsFunc(ends.Offsets().Sorted(), func(end kadm.Offset) bool { return stable[changelog][end.Partition].Offset < end.At })
}

// tally compares the visits sent to each page with the committed counts.
type tally struct {
	t             *testing.T
	client        *kgo.Client
	sent, counted map[string]int
}

func (y *tally) visit() {
	y.t.Helper()
	records := make([]*kgo.Record, 500)
	for i := range records {
		page := "page-" + strconv.Itoa(i%97)
		y.sent[page]++
		records[i] = &kgo.Record{Topic: "visits", Key: []byte("visitor-" + strconv.Itoa(i)), Value: []byte(page)}
	}
	harness.Must(y.t, y.client.ProduceSync(harness.Context(y.t), records...).FirstErr())
}

// exact reads the new counts, each of which must rise and none overshoot, and reports whether all are complete.
func (y *tally) exact() bool {
	y.t.Helper()
	ctx, cancel := context.WithTimeout(y.t.Context(), 100*time.Millisecond)
	defer cancel()
	for record := range y.client.PollFetches(ctx).RecordsAll() {
		page := string(record.Key)
		count, err := strconv.Atoi(string(record.Value))
		if err != nil || count <= y.counted[page] || count > y.sent[page] {
			y.t.Fatalf("%s has had %d visits, and its count went from %d to %s", page, y.sent[page], y.counted[page], record.Value)
		}
		y.counted[page] = count
	}
	return maps.Equal(y.sent, y.counted)
}
