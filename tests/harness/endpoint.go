package harness

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Endpoint is a broker's Kafka listener, be it Weir's or Apache Kafka's.
type Endpoint struct {
	Addr string

	t testing.TB
}

// At returns the endpoint at addr. Its methods fail t.
func At(t testing.TB, addr string) Endpoint { return Endpoint{Addr: addr, t: t} }

// Client returns a new franz-go client, which is closed when the test ends.
func (e Endpoint) Client(opts ...kgo.Opt) *kgo.Client {
	e.t.Helper()
	// A request that is sent again for being slow could get another answer.
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(e.Addr), kgo.RequestTimeoutOverhead(time.Minute)}, opts...)...)
	Must(e.t, err)
	e.t.Cleanup(client.Close)
	return client
}

// Kadm returns a new admin client, which has no metadata cached.
func (e Endpoint) Kadm() *kadm.Client {
	e.t.Helper()
	return kadm.NewClient(e.Client())
}

// CreateTopic creates a topic. Each setting is NAME=VALUE.
func (e Endpoint) CreateTopic(name string, partitions int32, settings ...string) {
	e.t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		configs[key] = &value
	}
	if response, err := e.Kadm().CreateTopic(Context(e.t), partitions, -1, configs, name); err != nil {
		e.t.Fatalf("creating topic %s: %v: %s", name, err, response.ErrMessage)
	}
}

// Bounds returns the first offset and the end offset of each of a topic's partitions.
func (e Endpoint) Bounds(topic string) (starts, ends []int64) {
	e.t.Helper()
	admin := e.Kadm()
	defer admin.Close()
	byPartition := func(listed kadm.ListedOffsets, err error) []int64 {
		e.t.Helper()
		Must(e.t, err)
		Must(e.t, listed.Error())
		offsets := make([]int64, len(listed[topic]))
		listed.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
		return offsets
	}
	ctx := Context(e.t)
	return byPartition(admin.ListStartOffsets(ctx, topic)), byPartition(admin.ListEndOffsets(ctx, topic))
}

// Stored reads all that a topic holds now, outside any group. The records of
// each partition come in offset order.
func (e Endpoint) Stored(topic string) []*kgo.Record {
	e.t.Helper()
	starts, ends := e.Bounds(topic)
	unread := map[int32]kgo.Offset{}
	for partition, start := range starts {
		if start < ends[partition] {
			unread[int32(partition)] = kgo.NewOffset().At(start)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	client := e.Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: unread}))
	defer client.Close()
	var records []*kgo.Record
	for ctx, left := Context(e.t), len(unread); left > 0; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			e.t.Fatalf("reading %s, with %d partitions to go: %v", topic, left, err)
		}
		for record := range fetches.RecordsAll() {
			records = append(records, record)
			if record.Offset == ends[record.Partition]-1 {
				left--
			}
		}
	}
	return records
}
