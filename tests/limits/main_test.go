// Package limits tries each stated limit, and quotas, through the wire.
package limits

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/tests/harness"
	"weir/tests/harness/raw"
)

func TestMain(m *testing.M) { harness.Main(m) }

// startWith starts a broker with lines under [broker].
func startWith(t *testing.T, settings ...string) *harness.Broker {
	return harness.Start(t, "--config", harness.ConfigFile(t, "[broker]", strings.Join(settings, "\n")))
}

func wantCode(t *testing.T, code int16, want error) {
	t.Helper()
	if got := kerr.ErrorForCode(code); got != want { //nolint:errorlint // both are kerr's own values
		t.Fatalf("got %v, want %v", got, want)
	}
}

// zeros makes a batch of records with one key, whose values are zeros. A producer id of -1 is none.
func zeros(codec batch.Codec, producerID int64, records, valueBytes int) []byte {
	var builder batch.Builder
	builder.Start(nil, batch.Traits{Codec: codec, ProducerID: -1, ProducerEpoch: -1, Level: 1})
	body := batch.AppendBody(nil, []byte("k"), make([]byte, valueBytes), nil)
	for now := time.Now().UnixMilli(); records > 0; records-- {
		builder.Add(now, body)
	}
	if producerID < 0 {
		return builder.Finish()
	}
	return rewritten(builder.Finish(), func(b *kmsg.RecordBatch) { b.ProducerID, b.ProducerEpoch, b.FirstSequence = producerID, 0, 0 })
}

func produce(topic string, batches ...[]byte) *kmsg.ProduceRequest {
	sent := kmsg.ProduceRequestTopic{Topic: topic}
	for i, records := range batches {
		sent.Partitions = append(sent.Partitions, kmsg.ProduceRequestTopicPartition{Partition: int32(i), Records: records})
	}
	return &kmsg.ProduceRequest{Version: 9, Acks: -1, Topics: []kmsg.ProduceRequestTopic{sent}}
}

func produceCode(t *testing.T, conn *raw.Conn, request *kmsg.ProduceRequest) int16 {
	t.Helper()
	return harness.Ask[*kmsg.ProduceResponse](t, conn, request).Topics[0].Partitions[0].ErrorCode
}

func fetch(topic string, partitions int) *kmsg.FetchRequest {
	wanted := kmsg.FetchRequestTopic{Topic: topic}
	for i := range int32(partitions) {
		wanted.Partitions = append(wanted.Partitions, kmsg.FetchRequestTopicPartition{Partition: i, CurrentLeaderEpoch: -1, PartitionMaxBytes: 1 << 20})
	}
	return &kmsg.FetchRequest{Version: 11, ReplicaID: -1, MaxBytes: 50 << 20, SessionEpoch: -1, Topics: []kmsg.FetchRequestTopic{wanted}}
}

// rewritten returns a batch after an edit, with its length and checksum made right.
func rewritten(built []byte, edit func(*kmsg.RecordBatch)) []byte {
	var b kmsg.RecordBatch
	if err := b.ReadFrom(built); err != nil {
		panic(err)
	}
	const countedFrom = 12
	edit(&b)
	b.Length = int32(batch.HeaderSize + len(b.Records) - countedFrom)
	return raw.Sealed(b.AppendTo(nil))
}
