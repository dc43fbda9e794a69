package tests

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/sdk"
	"weir/tests/harness"
)

func wantRoutedByJump(t *testing.T, b *harness.Broker, topic, prefix string) {
	t.Helper()
	var records []*kgo.Record
	for i := range 100 {
		records = append(records, &kgo.Record{Topic: topic, Key: fmt.Append(nil, prefix, i)})
	}
	before := len(b.Stored(topic))
	harness.Must(t, b.Client().ProduceSync(harness.Context(t), records...).FirstErr())
	stored := b.Stored(topic)
	if len(stored) != before+len(records) {
		t.Fatalf("%d records are stored, not %d", len(stored), before+len(records))
	}
	for _, record := range stored {
		if want := sdk.Jump(sdk.Hash(record.Key), 7); int(record.Partition) != want {
			t.Fatalf("%s is on partition %d, not %d", record.Key, record.Partition, want)
		}
	}
}

func TestPluginFromScaffoldToRoutedTopic(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	parent, watched := t.TempDir(), t.TempDir()
	dir := filepath.Join(parent, "mine")
	b := harness.StartWith(t, harness.Options{Args: []string{"--plugin-dir", watched}, Plain: true})
	harness.MustRun(t, parent, "plugin", "new", "mine", "--kind", "partitioner", "--lang", "go")
	harness.MustRun(t, dir, "plugin", "build")
	harness.MustRun(t, dir, "plugin", "load", "mine.wasm", "--admin", b.Admin)
	b.CreateTopic("routed", 7, "partitioner=mine")
	wantRoutedByJump(t, b, "routed", "first")

	if output, err := harness.Run(t, dir, "plugin", "load", "go.mod", "--name", "mine", "--admin", b.Admin); err == nil ||
		!strings.Contains(output, "not a WebAssembly module") {
		t.Errorf("loading a text file: %v: %s", err, output)
	}
	b.Kill()
	b.Restart()
	wantRoutedByJump(t, b, "routed", "second")

	source, err := os.ReadFile(filepath.Join(dir, "main.go"))
	harness.Must(t, err)
	moody := strings.Replace(string(source), "if k.HasHome() {", `for string(k.Bytes()) == "loop" {}
		if string(k.Bytes()) == "trap" { panic("bad key") }
		if k.HasHome() {`, 1)
	harness.Must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(moody), 0o600))
	harness.MustRun(t, dir, "plugin", "build")
	harness.Must(t, os.Rename(filepath.Join(dir, "mine.wasm"), filepath.Join(watched, "moody.wasm")))
	harness.Eventually(t, "the dropped file is loaded", func() bool {
		_, err := b.Kadm().CreateTopic(harness.Context(t), 7, -1, map[string]*string{"partitioner": new("moody")}, "risky")
		return err == nil
	})
	for key, words := range map[string]string{"loop": "ran out of fuel", "trap": "panicked: bad key"} {
		err := b.Client().ProduceSync(harness.Context(t), &kgo.Record{Topic: "risky", Key: []byte(key)}).FirstErr()
		if err == nil {
			t.Errorf("the key %s was accepted", key)
		}
		b.AwaitLog(words)
	}
	wantRoutedByJump(t, b, "risky", "third")
	wantRoutedByJump(t, b, "routed", "third")
}

func TestPluginUploadsFromWebPagesAreRefused(t *testing.T) {
	b := harness.Start(t)
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{b.Admin, "", http.StatusBadRequest}, // reaches the broker, which finds no module
		{b.Admin, "http://" + b.Admin, http.StatusBadRequest},
		{b.Admin, "http://site.example", http.StatusForbidden},
		{b.Admin, "null", http.StatusForbidden},
		{"site.example", "http://site.example", http.StatusForbidden},
	} {
		request, err := http.NewRequestWithContext(harness.Context(t), http.MethodPut, "http://"+b.Admin+"/plugins/p", nil)
		harness.Must(t, err)
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		response.Body.Close()
		if response.StatusCode != c.status {
			t.Errorf("%+v: got status %d", c, response.StatusCode)
		}
	}
}
