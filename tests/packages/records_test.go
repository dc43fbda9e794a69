package packages

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestBytesSurviveAPipeAndJSON(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("t", 1)
	broker.CreateTopic("copy", 1)
	const binary = "\x1b[2J\xff\x00\nend"
	sh.given(binary).prints("Stored 1 record in topic t.\n", "produce t --whole --key k -H a=1 -H a=2")
	sh.given("x:1:2\r\n:\nlast:\u009b").run("produce t -K :")
	sh.given(`{"key": "gone", "value": null}`).run("produce t --from-json")
	sh.prints(binary, "consume t -n 1 --delimiter", "")
	sh.prints("x=1:2\r\n=\nlast=\u009b\ngone=\n", "consume t --from 1 -e -K =")
	if verbose := sh.run("consume t -n 1 -v"); !strings.Contains(verbose, `key "k", header "a"="1", header "a"="2"`) {
		t.Errorf("--verbose printed %q", verbose)
	}
	lines := sh.run("consume t -e --json")
	if strings.ContainsAny(lines, "\x1b\u009b\r") || strings.Count(lines, "\n") != 5 {
		t.Errorf("--json printed %q", lines)
	}
	sh.given(lines).run("produce copy --from-json")
	describe := func(topic string) (all string) {
		for _, r := range broker.Stored(topic) {
			all += fmt.Sprintf("%#v %#v %v %v\n", r.Key, r.Value, r.Headers, r.Timestamp)
		}
		return all
	}
	if describe("t") != describe("copy") {
		t.Errorf("the copy of\n%sis\n%s", describe("t"), describe("copy"))
	}
}

func TestWhereReadingStartsAndStops(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("t", 2, "retention.ms=-1")
	sh.given(`{"value":"a","time":"2020-01-01T00:00:00Z"}` + "\n" + `{"value":"b","time":"2020-01-03T00:00:00Z"}` + "\n" + `{"value":"c"}`).
		run("produce t --from-json -p 1")
	for from, want := range map[string]string{"start": "abc", "end": "", "1": "bc", "99": "", "-1": "c", "-99": "abc", "1h": "c", "2020-01-02": "bc", "2200-01-01": ""} {
		sh.prints(want, "consume t -e --from "+from+" --delimiter", "")
	}
	sh.prints("", "consume t -p 0 --idle 10ms")
	sh.prints("a\nb\n", "consume t -g billing -n 2")
	sh.prints("c\n", "consume t -g billing -n 1")
	sh.prints("", "consume t -g billing --idle 100ms")
	sh.prints("b\n", "consume t -g late --from 2020-01-02 -n 1")
}

func TestAbortedRecordsAreLeftOut(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("t", 1)
	client := broker.Client(kgo.TransactionalID("writer"), kgo.DefaultProduceTopic("t"))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		harness.Must(t, client.BeginTransaction())
		harness.Must(t, client.ProduceSync(harness.Context(t), kgo.StringRecord(fmt.Sprint(end))).FirstErr())
		harness.Must(t, client.EndTransaction(harness.Context(t), end))
	}
	if stdout, stderr := sh.exits(0, "consume t -e"); stdout != "true\n" || stderr != "" {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	sh.prints("true\nfalse\n", "consume t -e --uncommitted")
}

func TestAFollowerSeesNewPartitionsAndStopsCleanly(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("t", 1)
	follower := sh.command("consume t")
	stdout, err := follower.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, follower.Start())
	lines := bufio.NewScanner(stdout)
	for partition, value := range []string{"before", "after"} {
		sh.given(value).run(fmt.Sprint("produce t -p ", partition))
		if !lines.Scan() || lines.Text() != value {
			t.Fatalf("got %q, not %q", lines.Text(), value)
		}
		sh.with("--admin", broker.Admin).run(fmt.Sprint("topic grow t ", partition+2))
	}
	harness.Must(t, follower.Process.Signal(os.Interrupt))
	harness.Must(t, follower.Wait())
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("t", 1)
	broker.CreateTopic("small", 1, "max.message.bytes=70")
	sh.given("v").fails(4, "produce missing", "weir topic create")
	sh.fails(4, "consume missing -g g", "weir topic list")
	sh.fails(4, "consume t -p 1", "from 0 to 0")
	sh.fails(2, "consume t --from yesterday", "give start, end")
	sh.fails(2, "consume t -g g --from 3", "weir group reset")
	sh.fails(2, "consume a/b", "a/b")
	sh.fails(2, "produce t --whole -K :", "do not go together")
	sh.given("a:1\nb\nc:3").fails(1, "produce t -K :", `record 2: it has no ":"`)
	sh.given(`{"valeu": "v"}`).fails(1, "produce t --from-json", "valeu")
	sh.given(strings.Repeat("v", 7<<20)).fails(1, "produce t", "raise --batch-bytes")
	sh.given("more than the topic takes").fails(1, "produce small", "max.message.bytes")
	sh.prints("1\n", "consume t -e")
	broker.Stop()
	sh.fails(3, "consume t", "Give --broker")
}

func TestKafkaCommandsLogIn(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for _, password := range []string{"the-right-one", "the-wrong-one"} {
		harness.Must(t, os.WriteFile(filepath.Join(sh.dir, password), []byte(password), 0o600))
	}
	sh.given("the-right-one").run("user add ann --admin --data-dir data")
	ready := sh.startUntil("serve --authentication sasl --listen 127.0.0.1:0 --admin 127.0.0.1:0", regexp.MustCompile(`msg=ready kafka=(\S+)`))
	sh = sh.with("--broker", ready[1])
	sh.fails(1, "consume t", "Give --user")
	sh.fails(1, "produce t --user ann --password-file the-wrong-one", "password is wrong")
	sh.run("bench --topic t --keep --rate 1 --duration 100ms --drain 2m --user ann --password-file the-right-one")
	sh.given("hello").run("produce t --user ann --password-file the-right-one")
	if all := sh.run("consume t -e --user ann --password-file the-right-one"); !strings.Contains(all, "hello\n") {
		t.Errorf("got %q", all)
	}
}

func TestCompletionOffersNames(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("orders", 1)
	broker.CreateTopic("payments", 1, "retention.ms=1d", "flush.policy=interval", "flush.param.ms=5")
	sh.given("x").run("produce orders")
	sh.run("consume orders --group billing -n 1")
	const noFiles, norSpace = ":4\n", ":6\n"
	sh = sh.with()
	sh.run("topic set --defaults segment.ms=1d --admin " + broker.Admin)
	sh.completes("billing\n"+noFiles, "consume orders --broker "+broker.Addr+" --group", "")
	sh.completes("flush.param.ms\nflush.policy\nretention.ms\n"+noFiles, "topic unset --admin "+broker.Admin+" payments", "")
	sh.completes("segment.ms\n"+noFiles, "topic unset --defaults --admin "+broker.Admin, "")
	sh.completes(noFiles, "topic describe --defaults --admin "+broker.Admin, "")
	sh.completes("orders\n"+noFiles, "consume --broker "+broker.Addr+" o")
	sh.completes("payments\n"+noFiles, "topic set --admin "+broker.Admin+" p")
	sh.completes(noFiles, "topic create --admin "+broker.Admin+" o")
	sh.completes("sticky\n"+noFiles, "plugin remove --admin "+broker.Admin+" st")
	broker.Stop()
	sh.completes(noFiles, "topic delete --admin "+broker.Admin+" o")
	for _, line := range []string{"set t", "set t a=1 b=2", "set --defaults", "create t", "create t 4", "create t --partitions 4 --partitioner sticky", "grow t 8", "plan t"} {
		sh.completes("retention.ms=\n"+norSpace, "topic "+line+" retention.m")
	}
	sh.completes(noFiles, "topic grow t retention.m")
}
