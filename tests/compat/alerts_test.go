//go:build compat

package compat

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

type object = map[string]any

// alertSeries is one series in promtool's notation, a value a minute: "A+BxN" starts at A and takes N steps of B.
type alertSeries struct{ name, healthy, troubled string }

var alertCases = map[string][]alertSeries{
	"WeirDown":           {{`up{job="weir"}`, "1x20", "0x20"}},
	"WeirDiskFull":       {{"weir_disk_full", "0x20", "1x20"}},
	"WeirDiskLow":        {{"weir_disk_free_bytes", "11x20", "9x20"}, {"weir_disk_size_bytes", "100x20", "100x20"}},
	"WeirConsumerBehind": {{`weir_consumer_lag_seconds{group="g",topic="t"}`, "290x20", "310x20"}},
	"WeirRetentionNearsConsumer": {
		{`weir_consumer_lead_records{group="g",topic="t"}`, "9000-10x20", "5000-100x20"},
		{`weir_consumer_lag_seconds{group="g",topic="t"}`, "900x20", "900x20"},
	},
	"WeirSlowPolls":            {{`weir_consumer_time_between_polls_seconds{group="g",stat="max"}`, "200x20", "250x20"}},
	"WeirFrequentRebalances":   {{`weir_consumer_rebalances_total{group="g"}`, "1x9 30x10", "1+1x20"}},
	"WeirHandoffStuck":         {{`weir_consumer_handoff_wait_seconds{group="g",topic="t"}`, "0x10 60+60x9", "0+60x20"}},
	"WeirLateRecords":          {{`weir_topic_late_records_total{topic="t"}`, "3x20", "0x15 1x4"}},
	"WeirPluginTraps":          {{`weir_plugin_traps_total{plugin="p",version="v"}`, "3x15 0x4", "0x15 1x4"}},
	"WeirPartitionsNearLimit":  {{"weir_partitions", "89x20", "91x20"}, {"weir_partitions_limit", "100x20", "100x20"}},
	"WeirDescriptorsNearLimit": {{`process_open_fds{job="weir"}`, "89x20", "91x20"}, {`process_max_fds{job="weir"}`, "100x20", "100x20"}},
}

// alertTest requires that an alert is firing, or is not, after 20 minutes of a case's series.
func alertTest(alert string, firing bool) object {
	inputs, samples := []object{}, []object{}
	for _, series := range alertCases[alert] {
		values := series.healthy
		if firing {
			values = series.troubled
		}
		inputs = append(inputs, object{"series": series.name, "values": values})
	}
	if firing {
		samples = append(samples, object{"labels": "{}", "value": 1})
	}
	query := `count(ALERTS{alertstate="firing",alertname="` + alert + `"})`
	return object{"interval": "1m", "input_series": inputs, "promql_expr_test": []object{{"expr": query, "eval_time": "20m", "exp_samples": samples}}}
}

func TestEachAlertFiresOnlyInTrouble(t *testing.T) {
	t.Parallel()
	harness.Must(t, proc.Need("promtool"))
	rules, err := filepath.Abs("../../deploy/prometheus/alerts.yml")
	harness.Must(t, err)
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readFile(t, rules), -1)
	if len(alerts) != len(alertCases) {
		t.Fatalf("there are %d alerts, and cases for %d", len(alerts), len(alertCases))
	}
	var tests []object
	for _, alert := range alerts {
		tests = append(tests, alertTest(alert[1], true), alertTest(alert[1], false))
	}
	text, err := json.Marshal(object{"rule_files": []string{rules}, "tests": tests}) // JSON is YAML too
	harness.Must(t, err)
	_, err = run(proc.Command(harness.Context(t), "promtool", "test", "rules", harness.TempFile(t, "tests.yml", string(text))))
	harness.Must(t, err)
}
