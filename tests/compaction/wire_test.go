// Package compaction checks compaction, DeleteRecords and the settings that shape a topic's files: through real
// clients, and with the core on a simulated disk and clock.
package compaction

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/driver/saramago"
	"weir/tests/harness/order"
)

func TestMain(m *testing.M) { harness.Main(m) }

// eager are the settings of a topic that is compacted to its end at once.
var eager = []string{"cleanup.policy=compact", "max.compaction.lag.ms=20", "delete.retention.ms=0"}

func start(t *testing.T, limits ...string) *harness.Broker {
	file := harness.ConfigFile(t, "[broker]", "log.cleaner.backoff.ms = 100", "group.initial.rebalance.delay.ms = 0", strings.Join(limits, "\n"))
	return harness.Start(t, "--config", file)
}

func alter(t *testing.T, b *harness.Broker, topic, name, value string) error {
	altered, err := b.Kadm().AlterTopicConfigs(harness.Context(t), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	harness.Must(t, err)
	if altered[0].Err != nil {
		return fmt.Errorf("%w: %s", altered[0].Err, altered[0].ErrMessage)
	}
	return nil
}

func wantRefusal(t *testing.T, err error, code *kerr.Error, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want %s with %q", err, code.Message, words)
	}
}

func send(t *testing.T, client *kgo.Client, records ...*kgo.Record) {
	t.Helper()
	harness.Must(t, client.ProduceSync(harness.Context(t), records...).FirstErr())
}

func keyed(topic, key, value string) *kgo.Record {
	return &kgo.Record{Topic: topic, Key: []byte(key), Value: append([]byte(nil), value...)}
}

func awaitCount(t *testing.T, b *harness.Broker, topic string, count int) (stored []*kgo.Record) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s to hold %d records", topic, count), func() bool {
		stored = b.Stored(topic)
		return len(stored) == count
	})
	return stored
}

func TestClientsReadCompactedBatchesOfEveryCodec(t *testing.T) {
	t.Parallel()
	b := start(t)
	for _, client := range []driver.Driver{franzgo.Driver, saramago.Driver} {
		for _, partitioner := range []string{"none", "spread"} {
			t.Run(client.Name+"-"+partitioner, func(t *testing.T) {
				t.Parallel()
				topic := driver.Topic{Addr: b.Addr, Name: client.Name + "-" + partitioner}
				b.CreateTopic(topic.Name, 3, append(eager, "partitioner="+partitioner)...)
				var checker order.Checker
				want := map[string]string{}
				for _, codec := range driver.Codecs {
					records := checker.Rounds(order.Keys(codec, 20), 5)
					harness.Must(t, client.Produce(harness.Context(t), driver.ProduceJob{Topic: topic, Records: records, Codec: codec}))
					for _, r := range records {
						want[r.Key] = r.Value
					}
				}
				for _, r := range awaitCount(t, b, topic.Name, len(want)) {
					if codec := driver.Codecs[r.Attrs.CompressionType()]; codec != "none" && !strings.HasPrefix(string(r.Key), codec) {
						t.Errorf("key %s is now in a batch of %s", r.Key, codec)
					}
				}
				harness.Must(t, client.Consume(harness.Context(t), driver.ConsumeJob{
					Topic: topic, Group: topic.Name, Count: len(want), Each: func(r driver.Placed) {
						if want[r.Key] != r.Value {
							t.Errorf("key %s has %q, not %q", r.Key, r.Value, want[r.Key])
						}
						delete(want, r.Key)
					},
				}))
			})
		}
	}
}

func TestClientsPassSegmentsThatHoldNothing(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.CreateTopic("t", 1, append(eager, "segment.bytes=1024")...)
	producer := b.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	wantRefusal(t, producer.ProduceSync(harness.Context(t), &kgo.Record{Topic: "t"}).FirstErr(), kerr.InvalidRecord, "")
	last := keyed("t", "last", large+large)
	last.Headers = []kgo.RecordHeader{{Key: "h", Value: []byte("1")}}
	producer = b.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	send(t, producer, keyed("t", "a", "1"), keyed("t", "a", ""))
	send(t, producer, keyed("t", "last", "1"), last)
	if r := awaitCount(t, b, "t", 1)[0]; r.Offset != 3 || len(r.Headers) != 1 || r.ProducerID != last.ProducerID || r.Timestamp.UnixMilli() != last.Timestamp.UnixMilli() {
		t.Errorf("%+v became %+v", last, r)
	}
	b.Restart()
	for _, client := range []driver.Driver{franzgo.Driver, saramago.Driver} {
		harness.Must(t, client.Consume(harness.Context(t), driver.ConsumeJob{
			Topic: driver.Topic{Addr: b.Addr, Name: "t"}, Group: client.Name, Count: 1, Each: func(r driver.Placed) {
				if r.Key != "last" {
					t.Errorf("%s was given key %s", client.Name, r.Key)
				}
			},
		}))
	}
}

func TestKnownKeysStayAtHome(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.CreateTopic("t", 2, eager...)
	producer, keys := b.Client(), order.Keys("k", 60)
	sendAll := func(value string) {
		var records []*kgo.Record
		for _, key := range keys {
			records = append(records, keyed("t", key, value))
		}
		send(t, producer, records...)
	}
	sendAll("unrouted")
	harness.Must(t, alter(t, b, "t", "partitioner", "spread"))
	sendAll("adopted")
	harness.Must(t, franzgo.Driver.Admin.Grow(harness.Context(t), driver.Topic{Addr: b.Addr, Name: "t"}, 5))
	b.Restart()
	keys = append(keys, order.Keys("new", 60)...)
	sendAll("grown")
	stored := awaitCount(t, b, "t", len(keys))
	if slices.ContainsFunc(stored, func(r *kgo.Record) bool { return string(r.Value) != "grown" }) ||
		!slices.ContainsFunc(stored, func(r *kgo.Record) bool { return r.Partition == 4 }) {
		t.Error("an old value is left, or no new key went to a new partition")
	}
	wantRefusal(t, alter(t, b, "t", "partitions.active", "3"), kerr.InvalidConfig, "all of its partitions")
	wantRefusal(t, alter(t, b, "t", "partitioner", "none"), kerr.InvalidConfig, "cannot stop being routed")
}

func TestCompactionWaitsUntilNoKeySpansPartitions(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.CreateTopic("t", 2, "partitioner=spread")
	producer := b.Client()
	sendAll := func() {
		for _, key := range order.Keys("k", 20) {
			send(t, producer, keyed("t", key, "1"))
		}
	}
	sendAll()
	admin := b.Kadm()
	cut, err := admin.ListEndOffsets(harness.Context(t), "t")
	harness.Must(t, err)
	harness.Must(t, franzgo.Driver.Admin.Grow(harness.Context(t), driver.Topic{Addr: b.Addr, Name: "t"}, 5))
	sendAll()
	wantRefusal(t, alter(t, b, "t", "cleanup.policy", "compact"), kerr.InvalidConfig, "several partitions")
	deleted, err := admin.DeleteRecords(harness.Context(t), cut.Offsets())
	harness.Must(t, errors.Join(err, deleted.Error()))
	harness.Must(t, alter(t, b, "t", "cleanup.policy", "compact"))

	b.CreateTopic("scattered", 2, "cleanup.policy=compact")
	second := keyed("scattered", "k", "2")
	second.Partition = 1
	send(t, b.Client(kgo.RecordPartitioner(kgo.ManualPartitioner())), keyed("scattered", "k", "1"), second)
	wantRefusal(t, alter(t, b, "scattered", "partitioner", "sticky"), kerr.InvalidConfig, "several partitions")
}

func TestTransactionsAreCompactedOnceTheyEnd(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.CreateTopic("t", 1, eager...)
	b.CreateTopic("clock", 1, eager...)
	plain, writer := b.Client(), b.Client(kgo.TransactionalID("writer"))
	transact := func(end kgo.TransactionEndTry, records ...*kgo.Record) {
		harness.Must(t, writer.BeginTransaction())
		send(t, writer, records...)
		harness.Must(t, writer.EndTransaction(harness.Context(t), end))
	}
	transact(kgo.TryCommit, keyed("t", "a", "replaced"))
	transact(kgo.TryCommit, keyed("t", "a", "1"))
	transact(kgo.TryAbort, keyed("t", "a", "aborted"), keyed("t", "b", "aborted"))
	transact(kgo.TryCommit, keyed("t", "c", "1"))
	harness.Must(t, writer.BeginTransaction())
	send(t, writer, keyed("t", "a", "open"))
	send(t, plain, keyed("t", "z", "1"), keyed("clock", "k", "1"), keyed("clock", "k", "2"))
	awaitCount(t, b, "clock", 1)
	if stored := b.Stored("t"); !slices.ContainsFunc(stored, func(r *kgo.Record) bool { return string(r.Key)+string(r.Value) == "a1" }) {
		t.Fatal("a record of an open transaction replaced a committed one")
	}
	harness.Must(t, writer.EndTransaction(harness.Context(t), kgo.TryAbort))
	transact(kgo.TryCommit, keyed("t", "d", "1"))
	send(t, plain, keyed("t", "end", "1"))

	// What stays is five records, and the markers of the three that were committed.
	read := func() (seen string) {
		reader := b.Client(kgo.ConsumeTopics("t"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
		defer reader.Close()
		for !strings.HasSuffix(seen, "end1 ") {
			fetches := reader.PollFetches(harness.Context(t))
			harness.Must(t, fetches.Err())
			for r := range fetches.RecordsAll() {
				if r.Attrs.IsControl() {
					seen += "| "
				} else {
					seen += string(r.Key) + string(r.Value) + " "
				}
			}
		}
		return seen
	}
	const want = "a1 | c1 | z1 d1 | end1 "
	harness.Eventually(t, "spent markers to go", func() bool { return read() == want })
	awaitCount(t, b, "t", 5)
	b.Restart()
	if got := read(); got != want {
		t.Errorf("after a restart a consumer gets %q", got)
	}
}
