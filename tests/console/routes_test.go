// Package console tests the web console: its routes with Go alone, and its pages in Chromium.
package console

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/broker"
	"weir/protocol/admin"
	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func get(t *testing.T, b *harness.Broker, path string) (status int, header http.Header, body string) {
	t.Helper()
	response, err := http.Get("http://" + b.Admin + path)
	harness.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return response.StatusCode, response.Header, string(content)
}

func TestEveryFileIsServedUnderThePolicy(t *testing.T) {
	b := harness.Start(t)
	files, err := os.ReadDir("../../protocol/admin/console")
	harness.Must(t, err)
	paths := []string{"/"}
	for _, file := range files {
		paths = append(paths, "/console/"+file.Name())
	}
	for _, path := range paths {
		status, header, body := get(t, b, path)
		policy := header.Get("Content-Security-Policy")
		if status != http.StatusOK || body == "" || header.Get("Content-Type") == "" {
			t.Errorf("%s gives status %d, %d bytes and %v", path, status, len(body), header)
		}
		if !strings.HasPrefix(policy, "default-src 'none'") || !strings.Contains(policy, "trusted-types 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	for _, path := range []string{"/console/missing.js", "/console/..%2Fconsole.go", "/console/", "/missing"} {
		if status, _, _ := get(t, b, path); status != http.StatusNotFound {
			t.Errorf("%s gives status %d", path, status)
		}
	}
}

// browse follows a search to its end.
func browse(t *testing.T, b *harness.Broker, topic string, search broker.Search) (records []broker.ShownRecord, pages int) {
	t.Helper()
	for {
		page, err := admin.Client{Addr: b.Admin}.Browse(harness.Context(t), topic, search)
		harness.Must(t, err)
		if records, pages = append(records, page.Records...), pages+1; page.Next == nil {
			return records, pages
		}
		search.Resume = *page.Next
	}
}

func TestRecordsAreFoundByOffsetTimeAndKey(t *testing.T) {
	const each = 75
	b, start := harness.Start(t), time.Now().UnixMilli()
	b.CreateTopic("orders", 2)
	var sent []*kgo.Record
	for i := range int64(2 * each) {
		sent = append(sent, &kgo.Record{
			Topic: "orders", Partition: int32(i / each), Key: fmt.Append(nil, "k", i%each%10), Timestamp: time.UnixMilli(start + i%each),
		})
	}
	harness.Must(t, b.Client(kgo.RecordPartitioner(kgo.ManualPartitioner())).ProduceSync(harness.Context(t), sent...).FirstErr())

	for name, c := range map[string]struct {
		search broker.Search
		wants  func(r *kgo.Record) bool
		pages  int
	}{
		"all":           {broker.Search{}, func(*kgo.Record) bool { return true }, 3},
		"offset":        {broker.Search{Partition: new(int32(1)), Offset: 7}, func(r *kgo.Record) bool { return r.Partition == 1 && r.Offset >= 7 }, 2},
		"from the end":  {broker.Search{Offset: -3}, func(r *kgo.Record) bool { return r.Offset >= each-3 }, 1},
		"before start":  {broker.Search{Offset: -1000}, func(*kgo.Record) bool { return true }, 3},
		"past the end":  {broker.Search{Offset: 1000}, func(*kgo.Record) bool { return false }, 1},
		"time":          {broker.Search{SinceMillis: new(start + 40)}, func(r *kgo.Record) bool { return r.Offset >= 40 }, 2},
		"time to come":  {broker.Search{SinceMillis: new(start + each)}, func(*kgo.Record) bool { return false }, 1},
		"key":           {broker.Search{Key: []byte("k3")}, func(r *kgo.Record) bool { return string(r.Key) == "k3" }, 1},
		"the empty key": {broker.Search{Key: []byte{}}, func(*kgo.Record) bool { return false }, 1},
	} {
		var got, want []broker.Place
		for _, r := range sent {
			if c.wants(r) {
				want = append(want, broker.Place{Partition: r.Partition, Offset: r.Offset})
			}
		}
		found, pages := browse(t, b, "orders", c.search)
		for _, r := range found {
			got = append(got, r.Place)
		}
		if !reflect.DeepEqual(got, want) || pages != c.pages {
			t.Errorf("%s: got %v in %d pages, want %v in %d", name, got, pages, want, c.pages)
		}
	}
	for _, search := range []broker.Search{{Partition: new(int32(2))}, {Partition: new(int32(-1))}, {Resume: broker.Place{Partition: -1}}} {
		if _, err := (admin.Client{Addr: b.Admin}).Browse(harness.Context(t), "orders", search); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			t.Errorf("%+v gives %v", search, err)
		}
	}
}

func TestAPageIsBounded(t *testing.T) {
	const valueBytes = 900 << 10
	b := harness.StartWith(t, harness.Options{Plain: true})
	b.CreateTopic("large", 1)
	last := &kgo.Record{Topic: "large", Key: []byte("last"), Value: make([]byte, valueBytes), Headers: make([]kgo.RecordHeader, 40)}
	last.Headers[1] = kgo.RecordHeader{Key: "name", Value: []byte("value")}
	var sent []*kgo.Record
	for range 80 {
		sent = append(sent, &kgo.Record{Topic: "large", Value: last.Value})
	}
	harness.Must(t, b.Client(kgo.ProducerBatchCompression(kgo.SnappyCompression())).ProduceSync(harness.Context(t), append(sent, last)...).FirstErr())

	found, pages := browse(t, b, "large", broker.Search{Key: last.Key})
	if len(found) != 1 || pages != 2 {
		t.Fatalf("a search through 71 MiB found %d records in %d pages", len(found), pages)
	}
	r := found[0]
	if len(r.Value.Start) != 4096 || r.Value.Length != valueBytes || len(r.Headers) != 16 || r.HeaderCount != 40 {
		t.Fatalf("got %d of %d bytes, and %d of %d headers", len(r.Value.Start), r.Value.Length, len(r.Headers), r.HeaderCount)
	}
	if r.Headers[0].Value != nil || string(r.Headers[1].Name.Start) != "name" || string(r.Headers[1].Value.Start) != "value" {
		t.Errorf("the headers are %+v", r.Headers)
	}
}

func TestRecordsOfTransactionsAreMarked(t *testing.T) {
	b, ctx := harness.Start(t), harness.Context(t)
	b.CreateTopic("ledger", 1)
	client := b.Client(kgo.TransactionalID("writer"))
	send := func() {
		harness.Must(t, client.BeginTransaction())
		harness.Must(t, client.ProduceSync(ctx, &kgo.Record{Topic: "ledger"}).FirstErr())
	}
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		send()
		harness.Must(t, client.EndTransaction(ctx, end))
	}
	send()
	var states []string
	found, _ := browse(t, b, "ledger", broker.Search{})
	for _, r := range found {
		states = append(states, r.Transaction)
	}
	if want := []string{"", "aborted", "unsettled"}; !reflect.DeepEqual(states, want) {
		t.Errorf("got %q, want %q", states, want)
	}
}
