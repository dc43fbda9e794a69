//go:build compat

package differential

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

// markerTopic exists only on Kafka, to tell when it has caught up.
const markerTopic = "marker"

type apiVersion struct{ key, version int16 }

// brokers is what all stories share.
type brokers struct {
	weirAddr, kafkaAddr string
	// run makes the names of topics and groups differ from those of any other run.
	run string

	advertised, kafkaServes map[int16]kmsg.ApiVersionsResponseApiKey
	// decks have each API's versions in a seeded order, so that all are dealt before any comes again.
	decks    map[int16][]int16
	shuffler *rand.Rand
	asked    map[apiVersion]bool
	compared int

	control *raw.Conn // to Kafka
	marks   int64
}

func newBrokers(t *testing.T, weirAddr, kafkaAddr string) *brokers {
	t.Helper()
	now := time.Now().UnixMilli()
	b := &brokers{
		weirAddr: weirAddr, kafkaAddr: kafkaAddr, run: strconv.FormatInt(now, 36),
		asked: map[apiVersion]bool{}, control: harness.Dial(t, kafkaAddr), marks: now,
	}
	b.advertised, b.kafkaServes = versionsOf(t, harness.Dial(t, weirAddr)), versionsOf(t, b.control)
	harness.Ask[kmsg.Response](t, b.control, &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: timeout, Topics: []kmsg.CreateTopicsRequestTopic{
		{Topic: markerTopic, NumPartitions: 1, ReplicationFactor: 1},
	}})
	harness.Eventually(t, "Kafka's coordinators are ready", func() bool {
		for kind := range int8(2) {
			harness.Ask[kmsg.Response](t, b.control, &kmsg.FindCoordinatorRequest{Version: 1, CoordinatorKey: "any", CoordinatorType: kind})
		}
		offsets := harness.Ask[kmsg.Response](t, b.control, &kmsg.OffsetFetchRequest{Version: 2, Group: "any"})
		producer := harness.Ask[kmsg.Response](t, b.control, &kmsg.InitProducerIDRequest{TransactionalID: new("any"), TransactionTimeoutMillis: timeout})
		return offsets.(*kmsg.OffsetFetchResponse).ErrorCode == 0 && producer.(*kmsg.InitProducerIDResponse).ErrorCode == 0
	})
	return b
}

func versionsOf(t *testing.T, conn *raw.Conn) map[int16]kmsg.ApiVersionsResponseApiKey {
	t.Helper()
	versions := map[int16]kmsg.ApiVersionsResponseApiKey{}
	for _, api := range harness.Ask[*kmsg.ApiVersionsResponse](t, conn, &kmsg.ApiVersionsRequest{}).ApiKeys {
		versions[api.ApiKey] = api
	}
	return versions
}

// deal starts a seed's decks.
func (b *brokers) deal(seed uint64) {
	b.decks, b.shuffler = map[int16][]int16{}, rand.New(rand.NewPCG(seed, 0))
}

// nextVersion deals one of the versions of an API that Weir advertises.
func (b *brokers) nextVersion(key int16) int16 {
	deck, api := b.decks[key], b.advertised[key]
	if len(deck) == 0 {
		for _, i := range b.shuffler.Perm(int(api.MaxVersion-api.MinVersion) + 1) {
			deck = append(deck, api.MinVersion+int16(i))
		}
	}
	b.decks[key] = deck[1:]
	return deck[0]
}

// awaitKafka returns once Kafka's broker has acted on all that its controller has answered. It applies changes in order,
// and shows one before it has finished acting on it, so this makes two more and waits to see each.
func (b *brokers) awaitKafka(t *testing.T) {
	t.Helper()
	const setting = "retention.ms"
	for range 2 {
		b.marks++
		mark := strconv.FormatInt(b.marks, 10)
		harness.Ask[kmsg.Response](t, b.control, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: markerTopic,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: setting, Value: &mark}},
		}}})
		harness.Eventually(t, "Kafka's broker catches up", func() bool {
			described := harness.Ask[kmsg.Response](t, b.control, &kmsg.DescribeConfigsRequest{Version: 1, Resources: []kmsg.DescribeConfigsRequestResource{{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: markerTopic, ConfigNames: []string{setting},
			}}}).(*kmsg.DescribeConfigsResponse).Resources[0].Configs
			return len(described) == 1 && *described[0].Value == mark
		})
	}
}
