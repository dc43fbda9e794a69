//go:build compat

package console

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/protocol/admin"
	"weir/sdk/abi"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

// hostile would run if it were taken for markup, and would lead elsewhere if it were taken for a path.
const hostile = `"><img src=x onerror=alert(1)><script>alert(2)</script>/../?a=b#é%`

func TestAnOperatorsRound(t *testing.T) {
	b := harness.Start(t)
	b.CreateTopic("orders", 2, "partitioner=spread")
	records := []*kgo.Record{
		{Topic: "orders", Key: []byte(hostile), Value: []byte("value " + hostile), Headers: []kgo.RecordHeader{{Key: "header " + hostile}}},
		{Topic: "orders", Key: []byte(hostile), Value: []byte{0xff, 0xfe, 0}},
		{Topic: "orders", Key: []byte(hostile), Value: []byte("turn\u202earound")},
	}
	for i := range 40 {
		records = append(records, &kgo.Record{Topic: "orders", Key: fmt.Append(nil, "key-", i)})
	}
	harness.Must(t, b.Client().ProduceSync(harness.Context(t), records...).FirstErr())
	var start kadm.Offsets
	start.AddOffset("orders", 0, 0, -1)
	start.AddOffset("orders", 1, 0, -1)
	harness.Must(t, b.Kadm().CommitAllOffsets(harness.Context(t), hostile, start))

	page := openBrowser(t, b.Admin)
	page.see("orders", "spread")
	changeTopic(page, admin.Client{Addr: b.Admin})

	page.click("a[href^='#records']")
	page.see("key-39")
	page.set("key", hostile)
	page.click("#search button")
	page.see("value "+hostile, "header "+hostile, "ff fe 00", `turn\u202earound`)

	page.click("nav a[href='#groups']")
	page.see("Behind by", hostile)
	page.click("a[href^='#group?']")
	page.see(hostile)
	page.seeFigure("Lag in records", "43")
	page.set("seconds", "1")
	page.click("#explain button")
	page.see("0 records come in and 0 are committed")

	managePlugin(page, b)
}

func changeTopic(page browser, client admin.Client) {
	stored := func() admin.Topic {
		topic, err := client.Topic(harness.Context(page.t), "orders")
		harness.Must(page.t, err)
		return topic
	}
	page.click("a[href='#topic?name=orders']")
	page.see("Generations")
	page.click("#grow button")
	page.see("of 41 keys would move")
	if count := len(stored().Partitions); count != 2 {
		page.t.Fatalf("the preview left %d partitions", count)
	}
	page.click("#apply")
	page.see("The topic now has 4 partitions")

	page.set("flush.policy", "interval")
	page.set("flush.param.ms", "soon")
	page.click("#flush button")
	page.see("soon")
	page.set("flush.param.ms", "250")
	page.click("#flush button")
	page.see("The flush policy is now interval")
	if settings := stored().Settings; !slices.ContainsFunc(settings, func(s admin.Setting) bool { return s.Name == "flush.param.ms" && s.Value == "250" }) {
		page.t.Errorf("the settings are %v", settings)
	}
	page.set("flush.policy", "os")
	page.click("#flush button")
	page.see("The flush policy is now os")
}

func managePlugin(page browser, b *harness.Broker) {
	t := page.t
	version := func(salt int) []byte {
		logs := tiny.Int32(tiny.TextAt) + tiny.Int32(len(hostile)) + "\x10\x00"
		return tiny.Plugin{Kind: abi.KindPartitioner, Text: hostile, Code: logs + tiny.ByLength(salt)}.Bytes()
	}
	first, err := admin.Client{Addr: b.Admin}.LoadPlugin(harness.Context(t), "mine", version(0))
	harness.Must(t, err)
	b.CreateTopic("placed", 2, "partitioner=mine")
	harness.Must(t, b.Client().ProduceSync(harness.Context(t), &kgo.Record{Topic: "placed", Key: []byte("k")}).FirstErr())
	file := filepath.Join(t.TempDir(), "mine.wasm")
	harness.Must(t, os.WriteFile(file, version(1), 0o600))

	page.click("nav a[href='#plugins']")
	page.see(first.Hash[:12])
	page.set("plugin", "mine")
	page.do(chromedp.SetUploadFiles(chromedp.CSS("[name=module]"), []string{file}))
	page.click("#upload button")
	page.see("mine is now at version")
	page.click("a[href='#plugin?name=mine']")
	page.see("Roll back to this", hostile, "Microseconds a call")
	page.run("window.confirm = () => true")
	page.click("td button")
	page.see("mine is now at version "+first.Hash[:12], "rolled back")
}
