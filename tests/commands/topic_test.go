package commands

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cli"
	"weir/core/broker"
	"weir/protocol/admin"
	"weir/tests/harness"
)

func TestTopicFromCreationToDeletion(t *testing.T) {
	r := start(t)
	r.says("topic list", "There are no topics")
	r.says("topic create orders 4 retention.ms=1d --partitioner sticky", "4 partitions, routed by sticky")
	r.says("topic create orders.old --partitions 2", "2 partitions, not routed")
	r.fails(cli.ExitFailed, "topic create orders", "already exists", "weir topic set")
	r.send("orders", 100, "a", kgo.ClientID("shop\x1b[2J\u009b"))
	r.says("topic list", "orders 4 4 sticky 100", "orders.old 2 2 - 0")
	r.says("topic describe orders", `shop\x1b[2J\u009b 127.0.0.1 murmur2 4`, "retention.ms 86400000 topic", "lane.settle.ms 2000 built in")
	r.says("topic describe orders --json", `shop\u001b[2J\u009b`)

	for _, inexact := range []string{"orders*", "orders/..", "orders?x", "..", ""} {
		wantPhrases(t, r.run(cli.ExitFailed, "topic delete", inexact).stderr, "cannot be named")
	}
	r.fails(cli.ExitNotFound, "topic delete order", "weir topic list")
	r.fails(cli.ExitUsage, "topic delete orders orders.old", "usage: weir topic delete TOPIC")
	if deleted := decoded[admin.Deletion](r, "topic delete orders"); deleted.Deleted != "orders" {
		t.Errorf("deleted %+v", deleted)
	}
	if left := decoded[[]admin.TopicSummary](r, "topic list"); len(left) != 1 || left[0].Name != "orders.old" {
		t.Errorf("left: %+v", left)
	}
}

func TestBadCommandsSayWhatToDoAndChangeNothing(t *testing.T) {
	r := start(t)
	r.CreateTopic("t", 4)
	r.send("t", 10, "a")
	before := r.describe("t")
	for _, c := range []struct {
		code       int
		line, want string
	}{
		{cli.ExitUsage, "topic enlarge t 8", `no command "enlarge"`},
		{cli.ExitUsage, "topic grow t", "give the new number"},
		{cli.ExitUsage, "topic grow t 0", "not a number of partitions"},
		{cli.ExitUsage, "topic plan t", "a setting to try"},
		{cli.ExitUsage, "topic set t", "usage: weir topic set"},
		{cli.ExitUsage, "topic set t retention.ms 5", "NAME=VALUE"},
		{cli.ExitUsage, "topic set t retention.ms=1 retention.ms=2", "given twice"},
		{cli.ExitUsage, "topic unset t retention.ms=1", "only the name"},
		{cli.ExitUsage, "key locate t --hex xyz", "hexadecimal"},
		{cli.ExitFailed, "topic set t retention.sm=5", `"retention.ms"`},
		{cli.ExitFailed, "topic grow t 8", "partitioner=sticky"},
		{cli.ExitFailed, "topic grow t 2", "partitions.active=2"},
		{cli.ExitFailed, "topic plan t 2000000000 partitioner=sticky", "partitions"},
		{cli.ExitNotFound, "topic grow missing 8", "weir topic list"},
		{cli.ExitNotFound, "handoff list missing", "weir topic list"},
		{cli.ExitNotFound, "handoff release t nobody", "weir handoff list"},
	} {
		r.fails(c.code, c.line, c.want)
	}
	if after := r.describe("t"); after.Summary() != before.Summary() || !slices.Equal(after.Settings, before.Settings) {
		t.Errorf("the topic became %+v", after)
	}
}

func TestWrongAddressesGetAdvice(t *testing.T) {
	r := start(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodGet {
			t.Errorf("a server that is no broker was sent %s", request.Method)
		}
		_, _ = w.Write([]byte("{}"))
	}))
	defer other.Close()
	check := func(code int, flag, address, want string) {
		t.Helper()
		result := weir(t, "topic", "delete", "t", flag, address)
		if wantPhrases(t, result.stderr, want, "Give --admin the broker's HTTP address", "admin="); result.code != code {
			t.Errorf("%s %s: exit code %d", flag, address, result.code)
		}
	}
	check(cli.ExitUsage, "--broker", r.Addr, "takes no --broker")
	check(cli.ExitUnreachable, "--admin", r.Addr, "the Kafka port")
	check(cli.ExitUnreachable, "--admin", other.URL, "another HTTP server")
	check(cli.ExitUnreachable, "--admin", "9644", "not HOST:PORT")
	r.Stop()
	check(cli.ExitUnreachable, "--admin", r.Admin, "`weir serve` is running")

	module := filepath.Join(t.TempDir(), "mine.wasm")
	wantPhrases(t, weir(t, "plugin", "load", module, "--admin", r.Admin).stderr, "`weir plugin build`")
	harness.Must(t, os.WriteFile(module, nil, 0o600))
	wantPhrases(t, weir(t, "plugin", "load", module, "--admin", r.Admin).stderr, "`weir serve` is running", "Give --admin")
	wantPhrases(t, weir(t, "plugin", "load", module, "--broker", r.Addr).stderr, "takes no --broker", "Give --admin")
}

func TestUnsetRemovesStoredValuesAndDefaults(t *testing.T) {
	file := harness.ConfigFile(t, "[defaults]", "retention.ms = 7000000", "[topics.t]", "retention.ms = 8000000")
	r := start(t, "--config", file)
	r.says("topic set t retention.ms=9000000", "retention.ms 9000000 topic")
	r.says("topic unset t retention.ms", "retention.ms 8000000 topic in file", "Unset it again")
	r.says("topic unset t retention.ms", "retention.ms 7000000 default in file", "Remove it there too")
	r.says("topic unset t retention.ms", "nothing was removed")
	r.says("topic set --defaults retention.ms=6000000 lane.settle.ms=5", "retention.ms 6000000 default")
	r.says("topic describe t", "lane.settle.ms 5 default")
	r.says("topic unset --defaults retention.ms lane.settle.ms", "retention.ms 7000000 default in file", "lane.settle.ms 2000 built in")
	r.says("topic unset --defaults retention.ms", "built in")

	harness.Must(t, os.WriteFile(file, nil, 0o600))
	r.Restart()
	for _, setting := range slices.Concat(r.describe("t").Settings, decoded[[]admin.Setting](r, "topic describe --defaults")) {
		if setting.Source != "built in" {
			t.Errorf("%+v is still stored", setting)
		}
	}
}

func TestLocateFollowsABinaryKey(t *testing.T) {
	r := start(t)
	r.CreateTopic("t", 4)
	producer := r.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	send := func() {
		record := &kgo.Record{Topic: "t", Partition: 3, Key: []byte{0, 0xff, '\n'}}
		harness.Must(t, producer.ProduceSync(harness.Context(t), record).FirstErr())
	}
	send()
	send()
	r.says("key locate t --hex 00ff0a", "the producer chooses", "(producers) 3 0 1 2")
	r.says("topic set t partitioner=sticky partitions.active=1")
	send()
	r.says("key locate t --hex 00FF0A", "goes to partition 0", "(producers) 3 0 1 2", "sticky 0 0 0 1")

	absent := r.run(cli.ExitNotFound, "key locate t 00ff0a --json")
	var location broker.KeyLocation
	harness.Must(t, json.Unmarshal([]byte(absent.stdout), &location))
	if wantPhrases(t, absent.stderr, "--hex"); location.Next != 0 || len(location.Stays) != 0 {
		t.Errorf("an absent key is at %+v", location)
	}
}

func TestTenThousandPartitionsFitAScreen(t *testing.T) {
	r := start(t)
	r.says("topic create t 2 partitioner=spread")
	r.send("t", 500, "a")
	short := func(line string) {
		t.Helper()
		text := r.run(0, line).stdout
		if wantPhrases(t, text, "9703-9999", "--all"); strings.Count(text, "\n") > 100 {
			t.Errorf("weir %s printed %d lines", line, strings.Count(text, "\n"))
		}
	}
	short("topic plan t 10000")
	r.says("topic grow t 10000", "10,000 partitions")
	short("topic describe t")
	if lines := strings.Count(r.run(0, "topic describe t --all").stdout, "\n"); lines < 10000 {
		t.Errorf("--all printed %d lines", lines)
	}
}

func TestBadRequestsOverHTTPAreRefused(t *testing.T) {
	r := start(t)
	r.CreateTopic("t", 1)
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{http.MethodPost, "/topics", `{"name": "t"}`, http.StatusConflict},
		{http.MethodPatch, "/topics/t", `{"partitons": 2}`, http.StatusBadRequest},
		{http.MethodPatch, "/topics/t", `{`, http.StatusBadRequest},
		{http.MethodPatch, "/topics/t", strings.Repeat(" ", 4<<20+1), http.StatusRequestEntityTooLarge},
		{http.MethodDelete, "/topics/u", "", http.StatusNotFound},
	} {
		request, err := http.NewRequestWithContext(harness.Context(t), c.method, "http://"+r.Admin+c.path, strings.NewReader(c.body))
		harness.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%s %s %.20q: status %d, not %d", c.method, c.path, c.body, response.StatusCode, c.status)
		}
	}
}
