package metrics

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/protocol/admin"
	"weir/sdk/abi"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

func TestManualListsEveryMetric(t *testing.T) {
	r := start(t)
	_, err := admin.Client{Addr: r.Admin}.LoadPlugin(harness.Context(t), "at-once", tiny.Plugin{Kind: abi.KindFlush, Code: tiny.Store(tiny.ReplyAt, 0)}.Bytes())
	harness.Must(t, err)
	r.CreateTopic("orders", 1, "flush.policy=at-once")
	r.send("orders", 0, 1, 0)
	harness.Must(t, r.join("billing", "kgo", "orders", 1).CommitUncommittedOffsets(harness.Context(t)))
	r.pusher(r.Client().SeedBrokers()[0])(nil, kmsg.PushTelemetryRequest{Metrics: pollMetrics(t, "billing", 1, 1, 1)})

	exposition := r.exposition()
	if !regexp.MustCompile(`\nweir_plugin_calls_total\{plugin="at-once",version="\w{12}"\} [1-9]`).MatchString(exposition) {
		t.Error("the plugin's calls are not counted")
	}
	if plugin := decoded[[]broker.PluginListing](r, "plugin list at-once")[0]; plugin.Work == nil || plugin.Work.Calls == 0 {
		t.Errorf("the plugin's calls are not listed: %+v", plugin)
	}
	var served []string
	for _, m := range regexp.MustCompile(`# HELP (weir_\w+) (.*)\n# TYPE \w+ (\w+)`).FindAllStringSubmatch(exposition, -1) {
		served = append(served, "| `"+m[1]+"` | "+m[3]+" | "+m[2]+" |")
	}
	page, err := os.ReadFile("../../docs/metrics.md")
	harness.Must(t, err)
	listed := regexp.MustCompile("(?m)^\\| `weir_.*").FindAllString(string(page), -1)
	for _, row := range slices.Concat(served, listed) {
		if !slices.Contains(listed, row) {
			t.Errorf("docs/metrics.md lacks the row\n%s", row)
		} else if !slices.Contains(served, row) {
			t.Errorf("docs/metrics.md has a row that is not served:\n%s", row)
		}
	}
}
