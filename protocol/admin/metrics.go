package admin

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"weir/core/broker"
	"weir/core/stats"
)

// maxLabelBytes is the longest name of a group that is a label as it stands.
const maxLabelBytes = 255

// metrics makes its registry anew for each scrape, so a broker that nobody scrapes pays nothing.
func (s *server) metrics(session *broker.Session, _ *http.Request) (any, error) {
	measured, err := s.broker.Measure(session)
	if err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{measured}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return http.HandlerFunc(promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP), nil
}

// collector gives one set of measurements to Prometheus. It describes nothing beforehand, since what is unknown is absent.
type collector struct{ *broker.Measurements }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	all := series{out: out, described: map[string]*prometheus.Desc{}}
	all.ofBroker(c.Measurements)
	for _, t := range c.Topics {
		all.with("topic", t.Name).ofTopic(t)
	}
	for _, g := range c.Groups {
		all.with("group", groupLabel(g.Name)).ofGroup(g)
	}
	for _, r := range c.Readings {
		all.with("group", groupLabel(r.Group)).with("topic", r.Topic).ofReading(r)
	}
	for _, usage := range c.Plugins {
		all.with("plugin", usage.Name).with("version", fmt.Sprintf("%.12s", usage.Hash)).ofPlugin(usage)
	}
}

// groupLabel stands in for a name that is too long, or that Prometheus would refuse.
func groupLabel(name string) string {
	if len(name) <= maxLabelBytes && utf8.ValidString(name) {
		return name
	}
	return fmt.Sprintf("%s~%08x", strings.ToValidUTF8(name[:min(len(name), maxLabelBytes)], "?"), crc32.ChecksumIEEE([]byte(name)))
}

// series emits metrics that share a set of labels.
type series struct {
	out            chan<- prometheus.Metric
	described      map[string]*prometheus.Desc
	labels, values []string
}

func (s series) with(label, value string) series {
	n := len(s.labels)
	s.labels, s.values = append(s.labels[:n:n], label), append(s.values[:n:n], value)
	return s
}

func (s series) describe(name, help string) *prometheus.Desc {
	if s.described[name] == nil {
		s.described[name] = prometheus.NewDesc(name, help, s.labels, nil)
	}
	return s.described[name]
}

type numeric interface {
	int | int32 | int64 | uint64 | float64
}

// emit takes a name that ends in _total for that of a counter, and any other for that of a gauge.
func emit[N numeric](s series, name string, value N, help string) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), kind, float64(value), s.values...)
}

func emitKnown[N numeric](s series, name string, value *N, help string) {
	if value != nil {
		emit(s, name, *value, help)
	}
}

func emitLatencies(s series, name string, seen stats.Latencies, help string) {
	buckets := make(map[float64]uint64, len(seen.Within))
	for i, bound := range stats.LatencyBounds {
		buckets[bound.Seconds()] = seen.Within[i]
	}
	s.out <- prometheus.MustNewConstHistogram(s.describe(name, help), seen.Count, seen.Seconds, buckets, s.values...)
}
