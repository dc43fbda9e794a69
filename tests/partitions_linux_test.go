package tests

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sys/unix"

	"weir/tests/harness"
)

func TestHundredThousandPartitionsWithFewOpenFiles(t *testing.T) {
	t.Parallel()
	const topics, partitions, openFiles = 10, 10_000, 1024
	broker := harness.StartWith(t, harness.Options{Plain: true, OpenFiles: openFiles})
	var limit unix.Rlimit
	harness.Must(t, unix.Prlimit(broker.PID(), unix.RLIMIT_NOFILE, nil, &limit))
	if limit.Cur > openFiles || limit.Max > openFiles {
		t.Fatalf("the broker may open %+v files, want %d at most", limit, openFiles)
	}
	names := make([]string, topics)
	for i := range names {
		names[i] = fmt.Sprint("wide-", i)
		broker.CreateTopic(names[i], partitions)
		fillEveryPartition(t, broker, names[i], partitions)
	}
	checkAll := func() {
		for _, name := range names {
			checkEveryPartition(t, broker, name, partitions)
		}
	}
	checkAll()
	broker.Kill()
	broker.Restart()
	checkAll()
}

func partitionLabel(topic string, partition int32) string { return fmt.Sprint(topic, "/", partition) }

func fillEveryPartition(t *testing.T, broker *harness.Broker, topic string, partitions int32) {
	t.Helper()
	client := broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	defer client.Close()
	records := make([]*kgo.Record, partitions)
	for partition := range partitions {
		records[partition] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(partitionLabel(topic, partition))}
	}
	harness.Must(t, client.ProduceSync(harness.Context(t), records...).FirstErr())
}

func checkEveryPartition(t *testing.T, broker *harness.Broker, topic string, partitions int) {
	t.Helper()
	stored := broker.Stored(topic)
	if len(stored) != partitions {
		t.Fatalf("%s holds %d records, want one on each of %d partitions", topic, len(stored), partitions)
	}
	for _, record := range stored {
		if record.Offset != 0 || string(record.Value) != partitionLabel(topic, record.Partition) {
			t.Fatalf("%s has %q at offset %d", partitionLabel(topic, record.Partition), record.Value, record.Offset)
		}
	}
}
