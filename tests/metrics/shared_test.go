package metrics

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

const (
	fetchedByBilling = "weir_consumer_fetched_records_total" + billingOrders
	fetchedByAudit   = `weir_consumer_fetched_records_total{group="audit",topic="orders"}`
)

func TestALaterGroupWithTheSameClientIDIsMeasured(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 2)
	r.send("orders", 0, 20, 0)
	r.commit("audit", "orders", 5)
	r.join("billing", "same", "orders", 20)
	r.join("audit", "same", "orders", 15)
	r.wantValues(map[string]float64{fetchedByBilling: 20, fetchedByAudit: 15})
}

// assigned returns once a member owns partition 0 of each topic. It never fetches.
func (r rig) assigned(group string, topics ...string) {
	r.t.Helper()
	client := r.Client(kgo.ClientID("same"), kgo.ConsumerGroup(group), kgo.DisableAutoCommit())
	client.PauseFetchTopics(topics...)
	client.AddConsumeTopics(topics...)
	harness.Eventually(r.t, group+" to have its partitions", func() bool {
		described, err := r.Kadm().DescribeGroups(harness.Context(r.t), group)
		return err == nil && len(described.AssignedPartitions()) == len(topics)
	})
}

// fetcher returns a function that fetches partition 0 of a topic, always over the same connection.
func (r rig) fetcher() func(topic string, offset int64) {
	connection := r.Client(kgo.ClientID("same")).SeedBrokers()[0]
	return func(topic string, offset int64) {
		r.t.Helper()
		topics, err := r.Kadm().ListTopics(harness.Context(r.t), topic)
		harness.Must(r.t, err)
		request, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
		partition.FetchOffset, partition.PartitionMaxBytes = offset, 1<<20
		request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, TopicID: topics[topic].ID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
		response, err := request.RequestWith(harness.Context(r.t), connection)
		harness.Must(r.t, err)
		harness.Must(r.t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
	}
}

func TestGroupsThatStartTogetherAreToldApartByTheirCommits(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 1)
	r.send("orders", 0, 20, 0)
	r.commit("audit", "orders", 5)
	r.commit("billing", "orders", 12)
	r.assigned("audit", "orders")
	r.assigned("billing", "orders")
	ahead, behind := r.fetcher(), r.fetcher()
	ahead("orders", 12)
	r.wantAbsent("weir_consumer_fetches_total") // either group could have sent that
	behind("orders", 5)
	harness.Eventually(t, "the other connection to count for the other group", func() bool {
		ahead("orders", 12)
		return r.scrape()[fetchedByBilling] > 0
	})
	r.wantValues(map[string]float64{fetchedByBilling: 8, fetchedByAudit: 15})
}

func TestGroupsThatStartTogetherAreToldApartByTheirTopics(t *testing.T) {
	r := start(t)
	r.CreateTopic("orders", 1)
	r.CreateTopic("refunds", 1)
	r.send("orders", 0, 20, 0)
	r.assigned("audit", "orders")
	r.assigned("billing", "orders", "refunds")
	fetch := r.fetcher()
	fetch("refunds", 0)
	fetch("orders", 0)
	r.wantValues(map[string]float64{fetchedByBilling: 20})
	r.wantAbsent(`weir_consumer_fetches_total{group="audit"`)
}
