package metrics

import (
	"slices"
	"strings"
	"testing"
	"time"

	"weir/cli"
	"weir/core/stats"
	"weir/tests/harness"
)

func TestGroupsAreListedDescribedAndDeleted(t *testing.T) {
	r := start(t)
	r.says(0, "group list", "There are no groups")
	r.CreateTopic("orders", 2)
	r.send("orders", 0, 1500, time.Hour)
	r.commit("../billing&", "orders", 200)
	r.says(0, "group list", "../billing& Empty 0 orders 1,300 1h")
	r.says(0, "group describe ../billing&", "a lag of 1,300 records", "0 0 200 - 1,500 1,300 -", "1 0 - - 0 - -")
	r.says(0, "group explain ../billing& --watch 10ms", "is behind on topic orders", "No member")

	member := r.join("../billing&", "app", "orders", 1300)
	r.says(0, "group describe ../billing&", "with 1 member", "1 app 127.0.0.1", "0 0 200 1,500 1,500 1,300 1")
	r.says(0, "group explain ../billing& --watch 10ms", "committed nothing", "holds 1300 records")
	r.says(cli.ExitFailed, "group delete ../billing&", "stop them first")
	r.says(cli.ExitFailed, "group reset ../billing& orders --to latest", "stop them first")
	harness.Must(t, member.CommitUncommittedOffsets(harness.Context(t)))
	r.says(0, "group explain ../billing& --watch 10ms", "keeps up with topic orders")

	member.Close()
	r.says(0, "group delete ../billing&", "Deleted")
	for _, line := range []string{"describe nobody", "delete nobody", "explain nobody", "reset nobody orders --to 0"} {
		r.says(cli.ExitNotFound, "group "+line, "weir group list")
	}
}

func TestResetMovesOffsetsDurably(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 2)
	r.send("orders", 0, 10, 3*time.Hour)
	r.send("orders", 0, 5, time.Hour)
	r.send("orders", 1, 4, 3*time.Hour)
	r.commit("billing", "orders", 3, 1)
	harness.Eventually(t, "completion, which soon gives up on a slow broker, offers the group", func() bool {
		offered, err := harness.Run(t, t.TempDir(), "__complete", "group", "reset", "--admin", r.Admin, "bi")
		harness.Must(t, err)
		return strings.Contains(offered, "billing\n")
	})
	want := func(offsets ...int64) {
		t.Helper()
		partitions := decoded[stats.Group](r, "group describe billing").Topics[0].Partitions
		if got := []int64{partitions[0].Committed, partitions[1].Committed}; !slices.Equal(got, offsets) {
			t.Errorf("the offsets are %v, not %v", got, offsets)
		}
	}
	r.says(0, "group reset billing orders --to latest --dry-run", "0 3 15 0", "nothing has changed")
	r.says(cli.ExitNotFound, "group reset billing orders --to 0 --partition 0,2", "no partition 2")
	r.says(cli.ExitUsage, "group reset billing orders", "--to")
	r.says(cli.ExitUsage, "group reset billing orders --to yesterday", "earliest")
	r.says(cli.ExitUsage, "group reset billing orders --to -5", "earliest")
	r.says(0, "group reset billing orders --to end --dry-run", "0 3 15 0")
	want(3, 1)
	r.says(0, "group reset billing orders --to 2h")
	want(10, 4)
	r.says(0, "group reset billing orders --to earliest --partition 1")
	want(10, 0)
	r.says(0, "group reset billing orders --to 7")
	r.Kill()
	r.Restart()
	want(7, 4)
}

func TestAdviceSaysWhatItLacks(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 2)
	r.says(0, "topic advise orders", "has 2 partitions", "No records have been measured")
	r.says(cli.ExitNotFound, "topic advise missing", "weir topic list")
	r.says(cli.ExitUsage, "topic advise orders --consumer-rate NaN", "above 0")
}
