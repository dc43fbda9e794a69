package metrics

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/metrics/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/proto"

	"weir/core/broker"
	"weir/tests/harness"
)

const billingOrders = `{group="billing",topic="orders"}`

func TestAConsumerIsMeasured(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 2)
	r.send("orders", 0, 100, time.Hour)
	r.send("orders", 1, 50, 2*time.Hour)
	var trimmed kadm.Offsets
	trimmed.AddOffset("orders", 0, 25, -1)
	_, err := r.Kadm().DeleteRecords(harness.Context(t), trimmed)
	harness.Must(t, err)
	r.commit("billing", "orders", 30, 10)
	r.wantValues(map[string]float64{
		`weir_topic_produced_records_total{topic="orders"}`: 150,
		`weir_topic_partition_skew{topic="orders"}`:         1.2,
		"weir_consumer_lag_records" + billingOrders:         110,
		"weir_consumer_lead_records" + billingOrders:        5,
	})
	if age := r.scrape()["weir_consumer_lag_seconds"+billingOrders]; age < 7200 || age > 8000 {
		t.Errorf("records of two hours ago lag by %v s", age)
	}
	r.wantAbsent("uncommitted_records", "weir_consumer_fetch", "between_polls", "idle_ratio")

	member := r.join("billing", "app", "orders", 110)
	r.Stored("orders") // a reader outside the group counts for none
	r.wantValues(map[string]float64{
		"weir_consumer_uncommitted_records" + billingOrders:   110,
		"weir_consumer_fetched_records_total" + billingOrders: 110,
		`weir_consumer_members{group="billing"}`:              1,
	})
	harness.Must(t, member.CommitUncommittedOffsets(harness.Context(t)))
	r.wantValues(map[string]float64{
		"weir_consumer_uncommitted_records" + billingOrders: 0,
		"weir_consumer_lag_records" + billingOrders:         0,
		"weir_consumer_lag_seconds" + billingOrders:         0,
	})
	harness.Eventually(t, "idle fetches to count as waiting, and not as work", func() bool {
		scraped := r.scrape()
		return scraped["weir_consumer_fetch_wait_seconds_total"+billingOrders] > 2*scraped["weir_consumer_fetch_latency_seconds_sum"+billingOrders]
	})
}

func TestAQuotasPausesAreCounted(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 1)
	r.send("orders", 0, 100, 0)
	_, err := r.Kadm().AlterClientQuotas(harness.Context(t), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("app")}}, Ops: []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: 100}},
	}})
	harness.Must(t, err)
	r.join("billing", "app", "orders", 100)
	if paused := r.scrape()["weir_consumer_throttle_seconds_total"+billingOrders]; paused < 1 {
		t.Errorf("the pauses come to %v s", paused)
	}
}

func TestSeriesAreBounded(t *testing.T) {
	r := start(t)
	r.CreateTopic("wide", 2000)
	r.send("wide", 0, 10, 0)
	r.commit(strings.Repeat("x", 30_000), "wide", 0)
	r.commit("\xff", "wide", 0)
	names := make([]string, broker.MostMeasured)
	for i := range names {
		names[i] = fmt.Sprint("idle-", i)
	}
	_, err := r.Kadm().CreateTopics(harness.Context(t), 1, -1, nil, names...)
	harness.Must(t, err)
	exposition := r.exposition()
	if topics := strings.Count(exposition, "\nweir_topic_partitions{"); topics != broker.MostMeasured || !strings.Contains(exposition, `partitions{topic="wide"} 2000`) {
		t.Errorf("%d topics are listed, and the busy one must be among them", topics)
	}
	if strings.Count(exposition, "\nweir_consumer_lag_records{") != 2 || strings.Count(exposition, `"wide"`) > 50 || strings.Contains(exposition, strings.Repeat("x", 300)) {
		t.Error("each group must have one short series of each metric")
	}
	if omitted := r.scrape()[`weir_metrics_omitted{kind="topic"}`]; omitted < 1 {
		t.Errorf("%v topics are said to be omitted", omitted)
	}
}

// pollMetrics encodes a push as clients do, with the average and longest time between polls and the idle ratio.
func pollMetrics(t *testing.T, group string, average, longest, idle float64) []byte {
	var metrics []*otlp.Metric
	for name, value := range map[string]float64{"time.between.poll.avg": average, "time.between.poll.max": longest, "poll.idle.ratio.avg": idle} {
		points := []*otlp.NumberDataPoint{{Value: &otlp.NumberDataPoint_AsDouble{AsDouble: value}}}
		metrics = append(metrics, &otlp.Metric{Name: "org.apache.kafka.consumer." + name, Data: &otlp.Metric_Gauge{Gauge: &otlp.Gauge{DataPoints: points}}})
	}
	label := &common.KeyValue{Key: "group_id", Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: group}}}
	encoded, err := proto.Marshal(&otlp.MetricsData{ResourceMetrics: []*otlp.ResourceMetrics{{
		Resource: &resource.Resource{Attributes: []*common.KeyValue{label}}, ScopeMetrics: []*otlp.ScopeMetrics{{Metrics: metrics}},
	}}})
	harness.Must(t, err)
	return encoded
}

// pusher subscribes, and returns a function that pushes and requires an answer.
func (r rig) pusher(via kmsg.Requestor) func(want error, push kmsg.PushTelemetryRequest) {
	subscription, err := kmsg.NewPtrGetTelemetrySubscriptionsRequest().RequestWith(harness.Context(r.t), via)
	harness.Must(r.t, err)
	if subscription.ClientInstanceID == [16]byte{} || subscription.PushIntervalMillis != 15_000 {
		r.t.Errorf("the subscription is %+v", subscription)
	}
	return func(want error, push kmsg.PushTelemetryRequest) {
		r.t.Helper()
		push.ClientInstanceID, push.SubscriptionID = subscription.ClientInstanceID, subscription.SubscriptionID
		response, err := push.RequestWith(harness.Context(r.t), via)
		harness.Must(r.t, err)
		if got := kerr.ErrorForCode(response.ErrorCode); got != want { //nolint:errorlint // it is never wrapped
			r.t.Errorf("a push was answered with %v, not %v", got, want)
		}
	}
}

func TestPushedPollsAreShownOnlyWhileKnown(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 1)
	r.send("orders", 0, 1, 0)
	r.join("billing", "kgo", "orders", 1)
	push := r.pusher(r.Client().SeedBrokers()[0])
	good := pollMetrics(t, "billing", 250, 4000, 0.75)
	push(kerr.InvalidRecord, kmsg.PushTelemetryRequest{Metrics: good[:len(good)-3]})
	push(kerr.TelemetryTooLarge, kmsg.PushTelemetryRequest{Metrics: make([]byte, 2<<20)})
	push(kerr.UnsupportedCompressionType, kmsg.PushTelemetryRequest{Metrics: good, CompressionType: 1})
	push(nil, kmsg.PushTelemetryRequest{Metrics: pollMetrics(t, "stranger", 1, 1, 1)})
	push(nil, kmsg.PushTelemetryRequest{Metrics: pollMetrics(t, "billing", math.NaN(), math.Inf(1), -1)})
	r.wantAbsent("between_polls", "idle_ratio")
	push(nil, kmsg.PushTelemetryRequest{Metrics: pollMetrics(t, "billing", math.NaN(), math.NaN(), 0)})
	r.wantAbsent("idle_ratio")

	push(nil, kmsg.PushTelemetryRequest{Metrics: good})
	r.wantValues(map[string]float64{
		`weir_consumer_time_between_polls_seconds{group="billing",stat="avg"}`: 0.25,
		`weir_consumer_time_between_polls_seconds{group="billing",stat="max"}`: 4,
		`weir_consumer_poll_idle_ratio{group="billing"}`:                       0.75,
	})
	push(nil, kmsg.PushTelemetryRequest{Metrics: good, Terminating: true})
	r.wantAbsent("between_polls", "idle_ratio")
}
