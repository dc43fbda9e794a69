package policies

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"weir/plugins/dryrun"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

func tryPlugin(t *testing.T, args ...string) dryrun.Report {
	t.Helper()
	return decode[dryrun.Report](t, run(t, append([]string{"plugin", "test", "--json"}, args...)...))
}

func TestDryRunsNeedNoBroker(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mine := writeFile(t, dir, "mine.wasm", salted(0))
	contains(t, run(t, "plugin", "test", mine), "passes the broker's checks", "100,000 order keys", "####", "Skew", "from 8 to 16", "a key takes")

	lines := writeFile(t, dir, "records", []byte("a\tvalue\na\nbb\tvalue\tname=x\n\tno key\neeeee\n"))
	placed := tryPlugin(t, mine, "--input", lines, "--partitions", "4", "--to", "6").Placement
	equal(t, "keys, keyless and moved", [3]int64{placed.Keys, placed.Keyless, placed.Moved}, [3]int64{3, 1, 1})
	equal(t, "records by partition", [4]int64(placed.Before.Records), [4]int64{0, 3, 1, 0})
	equal(t, "the skew", placed.Before.Skew, 3)

	flushes := tryPlugin(t, "interval", "--param", "ms=100", "--records", "1").Flushes[1] // 1 KiB each millisecond for 10 s
	equal(t, "interval", flushes, dryrun.Flushes{Load: flushes.Load, Writes: 10_000, Syncs: 100, MostBytes: 100 << 10, LongestMillis: 100})
	patient := writeFile(t, dir, "patient.wasm", flushing(10*time.Millisecond, true, ""))
	flushes = tryPlugin(t, patient, "--input", lines).Flushes[0]
	equal(t, "a patient policy", flushes, dryrun.Flushes{Load: lines, Writes: 5, Syncs: 1, Waited: 5})
	contains(t, run(t, "plugin", "test", "os", "--records", "1"), "no bound")

	greedy := tryPlugin(t, writeFile(t, dir, "greedy.wasm", retaining(1<<60, 0, "")), "--records", "1").Retention[2] // one group is halfway
	equal(t, "deleted and unread", [2]int64{greedy.DeletedRecords, greedy.Unread}, [2]int64{greedy.Records, greedy.Records / 2})

	bad := writeFile(t, dir, "bad.wasm", moody(tiny.Trap, ""))
	contains(t, refused(t, "plugin", "test", bad, "--input", writeFile(t, dir, "one", []byte(badKey))), "Place trapped", "wasm stack trace")
	for words, args := range map[string][]string{
		"ran out of fuel":      {writeFile(t, dir, "loops.wasm", flushing(0, true, tiny.Forever))},
		"has no parameters":    {mine, "--param", "a=1", "--records", "1"},
		"must be a header":     {mine, "--input", writeFile(t, dir, "wrong", []byte("k\tv\toops"))},
		"has no records":       {mine, "--input", writeFile(t, dir, "empty", nil)},
		"--to must be from":    {mine, "--to", "0"},
		"are for partitioners": {patient, "--to", "3"},
	} {
		contains(t, refused(t, append([]string{"plugin", "test"}, args...)...), words)
	}
}

func TestDryRunsOnALiveTopic(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	s.CreateTopic("t", 4)
	for length := 1; length <= 8; length++ {
		s.mustProduce("t", 10, strings.Repeat("k", length)) // all to partition 0
	}
	var offsets kadm.Offsets
	offsets.AddOffset("t", 0, 30, -1)
	harness.Must(t, s.Kadm().CommitAllOffsets(harness.Context(t), "g", offsets))
	live, mine := []string{"--broker", s.Addr, "--topic", "t"}, writeFile(t, t.TempDir(), "mine.wasm", salted(0))

	placed := tryPlugin(t, append(live, mine)...).Placement
	equal(t, "keys, and those that a switch moves", [2]int64{placed.Keys, *placed.Displaced}, [2]int64{8, 6})
	equal(t, "keys of the latest records", tryPlugin(t, append(live, mine, "--records", "20")...).Placement.Keys, 2)
	equal(t, "records that a queue deletes", tryPlugin(t, append(live, "consumed")...).Retention[0].DeletedRecords, 30)
	contains(t, refused(t, "plugin", "test", mine, "--broker", s.Addr, "--topic", "typo"), "there is no topic typo")
	equal(t, "the misspelt topic was created", strings.Contains(s.run("topic", "list"), "typo"), false)
	s.Stop()
	contains(t, refused(t, append([]string{"plugin", "test", mine}, live...)...), "no Kafka broker answers", "--broker")
}
