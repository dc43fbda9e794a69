//go:build compat

package compat

import (
	"encoding/json"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/protocol/admin"
	"weir/sdk/abi"
	"weir/tests/harness"
	"weir/tests/harness/order"
	"weir/tests/harness/proc"
	"weir/tests/harness/tiny"
)

// prometheus is a real one, which scrapes a broker with the shipped configuration, but more often.
type prometheus struct {
	t    *testing.T
	addr string
}

func startPrometheus(t *testing.T, target string) prometheus {
	harness.Must(t, proc.Need("prometheus"))
	dir := t.TempDir()
	for _, name := range []string{"prometheus.yml", "alerts.yml"} {
		shipped, err := os.ReadFile("../../deploy/prometheus/" + name)
		harness.Must(t, err)
		changed := strings.NewReplacer("127.0.0.1:9644", target, "interval: 15s", "interval: 2s").Replace(string(shipped))
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(changed), 0o600))
	}
	addr, release, err := proc.ClaimAddr()
	harness.Must(t, err)
	t.Cleanup(release)
	cmd := proc.Command(t.Context(), "prometheus", "--log.level=warn",
		"--config.file="+filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+addr)
	cmd.Stderr = t.Output()
	harness.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
	return prometheus{t, addr}
}

// ask reports whether Prometheus answered. It does not while it starts.
func (p prometheus) ask(path string, data any) bool {
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, "http://"+p.addr+"/api/v1/"+path, nil)
	harness.Must(p.t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusBadRequest {
		p.t.Fatalf("Prometheus refuses %s", path)
	}
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(&struct{ Data any }{data}) == nil
}

// await waits until a query has values, and all lie within bounds.
func (p prometheus) await(query string, least, most float64) {
	p.t.Helper()
	harness.Eventually(p.t, "sane values from "+query, func() bool {
		var data struct{ Result []struct{ Value [2]any } }
		sane := p.ask("query?query="+url.QueryEscape(query), &data) && len(data.Result) > 0
		for _, series := range data.Result {
			value, err := strconv.ParseFloat(series.Value[1].(string), 64)
			sane = sane && err == nil && value >= least && value <= most
		}
		if !sane {
			time.Sleep(250 * time.Millisecond)
		}
		return sane
	})
}

func (p prometheus) checkDashboard() {
	var dashboard struct {
		Panels []struct {
			FieldConfig struct{ Defaults struct{ Unit string } }
			Targets     []struct{ Expr string }
		}
	}
	text, err := os.ReadFile("../../deploy/grafana/weir.json")
	harness.Must(p.t, err)
	harness.Must(p.t, json.Unmarshal(text, &dashboard))
	if len(dashboard.Panels) == 0 {
		p.t.Fatal("the dashboard has no panels")
	}
	variables := strings.NewReplacer("$group", ".*", "$topic", ".*", "$__rate_interval", "5m")
	most := map[string]float64{"percentunit": 1, "s": 600, "short": 1e5, "cps": 1e5, "bytes": 1e8, "Bps": 1e8}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			p.await(variables.Replace(target.Expr), 0, most[panel.FieldConfig.Defaults.Unit])
		}
	}
}

// checkAlerts requires that each rule is evaluated, and goes by metrics that exist.
func (p prometheus) checkAlerts() {
	type alert struct{ Name, Query, Health string }
	var data struct{ Groups []struct{ Rules []alert } }
	harness.Eventually(p.t, "Prometheus to load and try the alert rules", func() bool {
		return p.ask("rules", &data) && len(data.Groups) == 1 &&
			!slices.ContainsFunc(data.Groups[0].Rules, func(rule alert) bool { return rule.Health == "unknown" })
	})
	for _, rule := range data.Groups[0].Rules {
		if rule.Health != "ok" {
			p.t.Errorf("the health of %s is %s", rule.Name, rule.Health)
		}
		for _, selector := range regexp.MustCompile(`\b(up|weir_\w+|process_\w+)(\{.*?\})?`).FindAllString(rule.Query, -1) {
			p.await(selector, 0, math.MaxFloat64)
		}
	}
}

func TestDashboardAndAlertsWithASpringListener(t *testing.T) {
	t.Parallel()
	broker, checker, keys := harness.Start(t), new(order.Checker), order.Keys("order", 50)
	syncAtOnce := tiny.Plugin{Kind: abi.KindFlush, Code: tiny.Store(tiny.ReplyAt, 0)}.Bytes()
	_, err := admin.Client{Addr: broker.Admin}.LoadPlugin(harness.Context(t), "at-once", syncAtOnce)
	harness.Must(t, err)
	broker.CreateTopic("orders", 2, "flush.policy=at-once")
	p, relay := startPrometheus(t, broker.Admin), launch(t, javaProgram(t, "Relay", broker.Addr))
	for range 2 { // the second round comes after a scrape, so that rates rise
		send(t, broker.Addr, "orders", checker.Rounds(keys, 2))
		relay.await("the records to be committed", func() bool { return caughtUp(t, broker.Endpoint, "shipping", "orders") })
		p.await(`weir_consumer_lead_records{group="shipping"}`, 1, float64(checker.Made()))
	}
	p.await(`weir_consumer_fetched_records_total{group="shipping"}`, float64(checker.Made()), 2*float64(checker.Made()))
	p.await(`weir_consumer_lag_records{group="shipping"}`, 0, 0)
	p.await(`weir_consumer_time_between_polls_seconds{group="shipping"}`, 0.001, 120)
	p.await(`weir_consumer_poll_idle_ratio{group="shipping"}`, 0.5, 1)
	p.checkDashboard()
	p.checkAlerts()
}
