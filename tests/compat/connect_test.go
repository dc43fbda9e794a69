//go:build compat

package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

const workerSettings = `
bootstrap.servers=%s
listeners=http://%s
group.id=connect
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
config.storage.topic=connect-configs
offset.storage.topic=connect-offsets
status.storage.topic=connect-status
config.storage.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
`

// TestConnect has a distributed worker copy a file through a topic. With -full a second worker then takes over, which
// finds the connectors and their positions only in the broker.
func TestConnect(t *testing.T) {
	t.Parallel()
	broker, source, sink := harness.Start(t), harness.TempFile(t, "source", ""), harness.TempFile(t, "sink", "")
	connect, err := connectJars()
	harness.Must(t, err)
	rest, release, err := proc.ClaimAddr()
	harness.Must(t, err)
	t.Cleanup(release)
	settings := harness.TempFile(t, "worker.properties", fmt.Sprintf(workerSettings, broker.Addr, rest))
	start := func() *application {
		return launch(t, connect.Tool(t.Context(), "org.apache.kafka.connect.cli.ConnectDistributed", settings))
	}
	copyLines := func(worker *application, word string) {
		appendLines(t, source, word)
		want := readFile(t, source)
		worker.await("the lines to reach the sink", func() bool { return len(readFile(t, sink)) >= len(want) })
		if got := readFile(t, sink); got != want {
			t.Fatalf("the sink holds:\n%s\nwant:\n%s", got, want)
		}
	}

	worker := start()
	for name, config := range map[string]map[string]string{
		"reader": {"connector.class": "FileStreamSource", "file": source, "topic": "lines"},
		"writer": {"connector.class": "FileStreamSink", "file": sink, "topics": "lines"},
	} {
		worker.await("the worker to accept "+name, func() bool { return putConnector(t, rest, name, config) })
	}
	copyLines(worker, "first")
	if *full {
		worker.end(syscall.SIGTERM)
		copyLines(start(), "second")
	}
}

func appendLines(t *testing.T, path, word string) {
	t.Helper()
	var lines strings.Builder
	for i := range 200 {
		fmt.Fprintln(&lines, word, i)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	harness.Must(t, err)
	defer file.Close()
	_, err = file.WriteString(lines.String())
	harness.Must(t, err)
}

// putConnector reports whether the worker took the connector. It does not while it starts or rebalances.
func putConnector(t *testing.T, rest, name string, config map[string]string) bool {
	t.Helper()
	body, err := json.Marshal(config)
	harness.Must(t, err)
	request, err := http.NewRequestWithContext(harness.Context(t), http.MethodPut, "http://"+rest+"/connectors/"+name+"/config", bytes.NewReader(body))
	harness.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusMultipleChoices
}
