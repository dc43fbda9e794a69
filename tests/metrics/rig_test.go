// Package metrics tests what the broker measures, and the commands that read it.
package metrics

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func TestMain(m *testing.M) { harness.Main(m) }

type rig struct {
	*harness.Broker
	t *testing.T
}

func start(t *testing.T) rig {
	t.Parallel()
	config := harness.ConfigFile(t, "[broker]\n\"group.initial.rebalance.delay.ms\" = 0\n")
	return rig{harness.Start(t, "--config", config), t}
}

// says runs a command, which must end with a code and print each phrase. Any run of spaces counts as one.
func (r rig) says(code int, line string, phrases ...string) string {
	r.t.Helper()
	cmd := proc.Command(harness.Context(r.t), harness.Binary(r.t), slices.Concat(strings.Fields(line), []string{"--admin", r.Admin})...)
	cmd.Env = append(os.Environ(), harness.RaceOptions)
	output, err := cmd.CombinedOutput()
	r.t.Logf("$ weir %s\n%s", line, output)
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("weir %s: %v, where exit code %d was wanted", line, err, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(string(output)), " "), phrase) {
			r.t.Errorf("weir %s did not say %q", line, phrase)
		}
	}
	return string(output)
}

func decoded[T any](r rig, line string) (result T) {
	r.t.Helper()
	harness.Must(r.t, json.Unmarshal([]byte(r.says(0, line+" --json")), &result))
	return result
}

func (r rig) get(url string) string {
	r.t.Helper()
	request, err := http.NewRequestWithContext(harness.Context(r.t), http.MethodGet, url, nil)
	harness.Must(r.t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Must(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		r.t.Fatalf("GET %s: status %d, %v: %s", url, response.StatusCode, err, body)
	}
	return string(body)
}

func (r rig) exposition() string { return r.get("http://" + r.Admin + "/metrics") }

// scrape returns each value by its name and labels, as they are written.
func (r rig) scrape() map[string]float64 {
	r.t.Helper()
	values := map[string]float64{}
	for line := range strings.Lines(r.exposition()) {
		if cut := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
			harness.Must(r.t, err)
			values[line[:cut]] = value
		}
	}
	return values
}

func (r rig) wantValues(want map[string]float64) {
	r.t.Helper()
	scraped := r.scrape()
	for series, value := range want {
		if got, ok := scraped[series]; !ok || got != value {
			r.t.Errorf("%s is %v (present: %v), not %v", series, got, ok, value)
		}
	}
}

func (r rig) wantAbsent(names ...string) {
	r.t.Helper()
	exposition := r.exposition()
	for _, name := range names {
		if strings.Contains(exposition, name) {
			r.t.Errorf("%s is unknown, yet present", name)
		}
	}
}

// send writes records of a given age to one partition.
func (r rig) send(topic string, partition int32, count int, age time.Duration) {
	r.t.Helper()
	client := r.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer client.Close()
	var records []*kgo.Record
	for i := range count {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: fmt.Append(nil, i), Timestamp: time.Now().Add(-age)})
	}
	harness.Must(r.t, client.ProduceSync(harness.Context(r.t), records...).FirstErr())
}

// join returns a member that has read so many records, and commits nothing by itself.
func (r rig) join(group, clientID, topic string, records int) *kgo.Client {
	r.t.Helper()
	client := r.Client(kgo.ClientID(clientID), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(), kgo.FetchMaxWait(50*time.Millisecond))
	for ctx := harness.Context(r.t); records > 0; {
		fetches := client.PollFetches(ctx)
		harness.Must(r.t, fetches.Err())
		records -= fetches.NumRecords()
	}
	return client
}

// commit stores offsets, from partition 0 on, for a group that has no members.
func (r rig) commit(group, topic string, offsets ...int64) {
	r.t.Helper()
	var all kadm.Offsets
	for partition, offset := range offsets {
		all.AddOffset(topic, int32(partition), offset, -1)
	}
	harness.Must(r.t, r.Kadm().CommitAllOffsets(harness.Context(r.t), group, all))
}
