// Package limits tries each stated limit, and quotas, through the wire.
package limits

import (
	"hash/crc32"
	"os"
	"path/filepath"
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
	path := filepath.Join(t.TempDir(), "broker.toml")
	harness.Must(t, os.WriteFile(path, []byte("[broker]\n"+strings.Join(settings, "\n")), 0o600))
	return harness.Start(t, "--config", path)
}

func dial(t *testing.T, addr string) *raw.Conn {
	t.Helper()
	conn, err := raw.Dial(t.Context(), addr)
	harness.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func ask[Response kmsg.Response](t *testing.T, conn *raw.Conn, request kmsg.Request) Response {
	t.Helper()
	response, err := conn.Ask(request)
	harness.Must(t, err)
	return response.(Response)
}

func wantCode(t *testing.T, code int16, want error) {
	t.Helper()
	if got := kerr.ErrorForCode(code); got != want { //nolint:errorlint // both are kerr's own values
		t.Fatalf("got %v, want %v", got, want)
	}
}

func awaitLog(t *testing.T, b *harness.Broker, words string) {
	t.Helper()
	harness.Eventually(t, "the log says "+words, func() bool { return strings.Contains(b.Log(), words) })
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
	return ask[*kmsg.ProduceResponse](t, conn, request).Topics[0].Partitions[0].ErrorCode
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
	const countedFrom, checkedFrom = 12, 21
	edit(&b)
	b.Length = int32(batch.HeaderSize + len(b.Records) - countedFrom)
	b.CRC = int32(crc32.Checksum(b.AppendTo(nil)[checkedFrom:], crc32.MakeTable(crc32.Castagnoli)))
	return b.AppendTo(nil)
}
