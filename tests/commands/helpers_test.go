// Package commands tests the topic, key and handoff commands through the binary.
package commands

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/protocol/admin"
	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func TestMain(m *testing.M) { harness.Main(m) }

// rig is a broker, and the commands pointed at it.
type rig struct {
	*harness.Broker
	t *testing.T
}

func start(t *testing.T, args ...string) rig {
	t.Parallel()
	return rig{harness.Start(t, args...), t}
}

type outcome struct {
	stdout, stderr string
	code           int
}

func weir(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := proc.Command(harness.Context(t), harness.Binary(t), args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(os.Environ(), harness.RaceOptions)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("$ weir %.200q\n%.3000s%.3000s", args, stderr.String(), stdout.String())
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run splits line at spaces, takes the further arguments whole, and checks the exit code.
func (r rig) run(code int, line string, more ...string) outcome {
	r.t.Helper()
	result := weir(r.t, slices.Concat(strings.Fields(line), more, []string{"--admin", r.Admin})...)
	if result.code != code {
		r.t.Fatalf("weir %s: exit code %d, not %d", line, result.code, code)
	}
	return result
}

// says runs a command that must succeed and print each phrase.
func (r rig) says(line string, phrases ...string) {
	r.t.Helper()
	wantPhrases(r.t, r.run(0, line).stdout, phrases...)
}

// fails runs a command that must print no result, and each phrase in its error.
func (r rig) fails(code int, line string, phrases ...string) {
	r.t.Helper()
	result := r.run(code, line)
	if wantPhrases(r.t, result.stderr, phrases...); result.stdout != "" {
		r.t.Errorf("weir %s failed, yet printed a result", line)
	}
}

// wantPhrases takes any run of spaces and line ends for one space.
func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is missing from:\n%.3000s", phrase, text)
		}
	}
}

func decoded[T any](r rig, line string, more ...string) (result T) {
	r.t.Helper()
	harness.Must(r.t, json.Unmarshal([]byte(r.run(0, line+" --json", more...).stdout), &result))
	return result
}

func (r rig) describe(topic string) admin.Topic {
	r.t.Helper()
	return decoded[admin.Topic](r, "topic describe "+topic)
}

// sendBy writes one record for each of the keys k0 up to k<keys-1>.
func (r rig) sendBy(client *kgo.Client, topic string, keys int, value string) {
	r.t.Helper()
	var records []*kgo.Record
	for i := range keys {
		records = append(records, &kgo.Record{Topic: topic, Key: fmt.Append(nil, "k", i), Value: []byte(value)})
	}
	harness.Must(r.t, client.ProduceSync(harness.Context(r.t), records...).FirstErr())
}

// send is sendBy with a new producer, which knows the present count.
func (r rig) send(topic string, keys int, value string, opts ...kgo.Opt) {
	r.t.Helper()
	client := r.Client(opts...)
	defer client.Close()
	r.sendBy(client, topic, keys, value)
}

// places returns the partition of each key's record with a value.
func (r rig) places(topic, value string) map[string]int32 {
	places := map[string]int32{}
	for _, record := range r.Stored(topic) {
		if string(record.Value) == value {
			places[string(record.Key)] = record.Partition
		}
	}
	return places
}

func keysOn(places map[string]int32, partitions int) []int64 {
	counts := make([]int64, partitions)
	for _, partition := range places {
		counts[partition]++
	}
	return counts
}

// watch starts a command, and returns the lines of its standard error as they come.
func (r rig) watch(line string) *bufio.Scanner {
	cmd := proc.Command(harness.Context(r.t), harness.Binary(r.t), append(strings.Fields(line), "--admin", r.Admin)...)
	stderr, err := cmd.StderrPipe()
	harness.Must(r.t, err)
	harness.Must(r.t, cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
	return bufio.NewScanner(stderr)
}
