package compaction

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/saramago"
	"weir/tests/harness/order"
)

func TestDeleteRecords(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.CreateTopic("t", 1)
	b.CreateTopic("compacted", 1, "cleanup.policy=compact")
	send(t, b.Client(), keyed("t", "a", "1"), keyed("t", "b", "1"), keyed("t", "c", "1"))
	deleteBefore := func(topic string, offset int64) kadm.DeleteRecordsResponse {
		var offsets kadm.Offsets
		offsets.AddOffset(topic, 0, offset, -1)
		deleted, err := b.Kadm().DeleteRecords(harness.Context(t), offsets)
		harness.Must(t, err)
		return deleted[topic][0]
	}
	wantRefusal(t, deleteBefore("compacted", 0).Err, kerr.PolicyViolation, "")
	wantRefusal(t, deleteBefore("t", 4).Err, kerr.OffsetOutOfRange, "")
	wantRefusal(t, deleteBefore("t", -2).Err, kerr.OffsetOutOfRange, "")
	for _, c := range [][2]int64{{2, 2}, {1, 2}, {-1, 3}} {
		got := deleteBefore("t", c[0])
		b.Kill()
		b.Restart()
		if stored := b.Stored("t"); got.Err != nil || got.LowWatermark != c[1] || len(stored) != int(3-c[1]) {
			t.Errorf("deleting before %d gives %+v, and leaves %d records", c[0], got, len(stored))
		}
	}
	send(t, b.Client(), keyed("t", "d", "1"))
	if stored := b.Stored("t"); len(stored) != 1 || stored[0].Offset != 3 {
		t.Errorf("the emptied partition went on with %v", stored)
	}
}

func TestBatchesAreStoredInTheTopicsCodec(t *testing.T) {
	t.Parallel()
	b := start(t)
	for number, name := range []string{"uncompressed", "gzip", "snappy", "lz4", "zstd"} {
		for _, partitioner := range []string{"none", "spread"} {
			topic := driver.Topic{Addr: b.Addr, Name: name + "-" + partitioner}
			b.CreateTopic(topic.Name, 2, "compression.type="+name, "partitioner="+partitioner)
			var checker order.Checker
			for _, codec := range driver.Codecs {
				job := driver.ProduceJob{Topic: topic, Records: checker.Rounds(order.Keys("k", 10), 2), Codec: codec}
				harness.Must(t, saramago.Driver.Produce(harness.Context(t), job))
			}
			for _, r := range b.Stored(topic.Name) {
				if checker.See(order.Record{Key: string(r.Key), Value: string(r.Value)}); int(r.Attrs.CompressionType()) != number {
					t.Fatalf("%s has a batch of codec %d", topic.Name, r.Attrs.CompressionType())
				}
			}
			if report := checker.Report(); !report.Clean() {
				t.Errorf("%s: %+v", topic.Name, report)
			}
		}
	}
}

// segmentsOf describes the segment files of a topic on a stopped broker.
func segmentsOf(t *testing.T, b *harness.Broker, id kadm.TopicID) (files []os.FileInfo) {
	names, err := filepath.Glob(fmt.Sprintf("%s/topics/%x/*.log", b.DataDir, id[:]))
	harness.Must(t, err)
	for _, name := range names {
		info, err := os.Stat(name)
		harness.Must(t, err)
		files = append(files, info)
	}
	return files
}

func TestAHigherLevelCompressesBetter(t *testing.T) {
	t.Parallel()
	b := start(t)
	var text strings.Builder
	for random := rand.New(rand.NewPCG(1, 1)); text.Len() < 100_000; {
		fmt.Fprintf(&text, "%x ", uint64(random.IntN(1+random.IntN(300)))*0x9e3779b97f4a7c15>>24)
	}
	levels := map[string][2]string{"gzip": {"1", "9"}, "lz4": {"9", "12"}, "zstd": {"1", "7"}}
	producer := b.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	for codec, both := range levels {
		for _, level := range both {
			b.CreateTopic(codec+level, 1, "compression.type="+codec, "compression."+codec+".level="+level)
			send(t, producer, keyed(codec+level, "k", text.String()))
			if string(b.Stored(codec + level)[0].Value) != text.String() {
				t.Errorf("%s at level %s changed the value", codec, level)
			}
		}
	}
	topics, err := b.Kadm().ListTopics(harness.Context(t))
	harness.Must(t, err)
	b.Stop()
	for codec, both := range levels {
		if low, high := segmentsOf(t, b, topics[codec+both[0]].ID)[0].Size(), segmentsOf(t, b, topics[codec+both[1]].ID)[0].Size(); high >= low {
			t.Errorf("%s takes %d bytes at level %s, and %d at %s", codec, low, both[0], high, both[1])
		}
	}
}

func TestLimitsOnWhatIsCompressed(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.CreateTopic("plain", 1, "compression.type=uncompressed", "max.message.bytes=500")
	b.CreateTopic("capped", 1, "max.decompressed.message.bytes=1000")
	produce := func(records ...*kgo.Record) error {
		return b.Client(kgo.ProducerBatchCompression(kgo.GzipCompression())).ProduceSync(harness.Context(t), records...).FirstErr()
	}
	wantRefusal(t, produce(keyed("plain", "k", large)), kerr.MessageTooLarge, "")
	wantRefusal(t, produce(keyed("capped", "k", large+large)), kerr.InvalidRecord, "")
	harness.Must(t, produce(keyed("capped", "k", large), keyed("capped", "k", large)))
}

func TestReplicationIsRefusedUnlessIgnored(t *testing.T) {
	t.Parallel()
	const setting = "ignore.replication.factor"
	strict, lenient := start(t), start(t, setting+" = true")
	create := func(b *harness.Broker, replicas int16, inSync string) error {
		created, err := b.Kadm().CreateTopic(harness.Context(t), 1, replicas, map[string]*string{"min.insync.replicas": &inSync}, "t")
		if err != nil {
			return errors.Join(err, errors.New(created.ErrMessage))
		}
		return nil
	}
	wantRefusal(t, create(strict, 3, "1"), kerr.InvalidReplicationFactor, setting)
	wantRefusal(t, create(strict, 1, "2"), kerr.InvalidConfig, setting)
	harness.Must(t, create(lenient, 3, "2"))
	send(t, lenient.Client(), keyed("t", "k", "1"))
}
