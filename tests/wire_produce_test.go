package tests

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

func TestWireProducesInEveryVersion(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	w := dialWire(t, broker)
	w.eachVersion(kmsg.Produce, func(version int16) {
		request := wireProduce("t", 0, wireBatch(wireNow(), nil))
		request.Version = version
		if result := w.produce(request); version < 3 {
			wireCode(t, result.ErrorCode, kerr.UnsupportedVersion)
		} else {
			wireEqual(t, "the offset", result.BaseOffset, int64(version-3))
		}
	})
}

func TestWireStoresEveryCodecAtEveryAcks(t *testing.T) {
	broker := harness.Start(t)
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	value := strings.Repeat("compressible ", 100)
	for level, acks := range []kgo.Acks{kgo.NoAck(), kgo.LeaderAck(), kgo.AllISRAcks()} {
		topic := fmt.Sprint("acks-", level)
		broker.CreateTopic(topic, 1)
		for i, codec := range codecs {
			client := broker.Client(kgo.RequiredAcks(acks), kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(codec))
			harness.Must(t, client.ProduceSync(harness.Context(t), &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
			w := dialWire(t, broker)
			harness.Eventually(t, "the record is stored", func() bool { return w.listOffset(7, topic, -1).Offset == int64(i+1) })
		}
		for i, record := range broker.Stored(topic) {
			wireEqual(t, "the value", string(record.Value), value)
			wireEqual(t, "the codec", int(record.Attrs.CompressionType()), i)
		}
	}
}

func TestWireBadBatchStoresNothing(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	w := dialWire(t, broker)
	good := wireBatch(wireNow(), []byte("value"))
	changed := func(at int, value byte) []byte {
		records := slices.Clone(good)
		records[at] = value
		return records
	}
	badAcks := wireProduce("t", 0, good)
	badAcks.Acks = 2
	for request, want := range map[*kmsg.ProduceRequest]error{
		wireProduce("t", 0, changed(len(good)-2, '!')):                 kerr.CorruptMessage,
		wireProduce("t", 0, raw.Sealed(changed(60, 2))):                kerr.InvalidRecord, // the record count
		wireProduce("t", 0, slices.Concat(good, good)):                 kerr.InvalidRecord,
		wireProduce("t", 0, nil):                                       kerr.InvalidRecord,
		wireProduce("t", 0, wireBatch(wireNow(), make([]byte, 5<<20))): kerr.MessageTooLarge,
		wireProduce("t", 0, wireBatch(wireNow()+1e9, nil)):             kerr.InvalidTimestamp,
		wireProduce("t", 1, good):                                      kerr.UnknownTopicOrPartition,
		wireProduce("missing", 0, good):                                kerr.UnknownTopicOrPartition,
		badAcks:                                                        kerr.InvalidRequiredAcks,
	} {
		result := w.produce(request)
		wireCode(t, result.ErrorCode, want)
		wireEqual(t, "the offset", result.BaseOffset, -1)
		wireEqual(t, "having a message", result.ErrorMessage != nil, true)
	}
	wireEqual(t, "the first good batch's offset", w.produce(wireProduce("t", 0, good)).BaseOffset, 0)
}

func TestWireErrorAtAcksZeroClosesAfterEarlierReplies(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	w := dialWire(t, broker)
	failing := wireProduce("missing", 0, wireBatch(wireNow(), nil))
	failing.Acks = 0
	w.send(wireProduce("t", 0, wireBatch(wireNow(), nil)), failing)
	w.receive(&kmsg.ProduceResponse{Version: 9})
	w.expectClosed()
}

func TestWirePipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	broker := harness.Start(t)
	for _, policy := range []string{"durable", "os"} {
		broker.CreateTopic(policy, 1, "flush.policy="+policy)
		const count = 1500 // more than a connection may have in flight
		value := func(i int) []byte {
			if i%100 == 0 {
				return bytes.Repeat([]byte{byte(i)}, 100_000+i)
			}
			return bytes.Repeat([]byte{byte(i)}, i%300)
		}
		var frames []byte
		for i := range count {
			frames = append(frames, wireFrame(wireProduce(policy, 0, wireBatch(wireNow(), value(i))), int32(i+1))...)
		}
		frames = append(frames, wireFrame(wireFetch(policy, count), count+1)...)
		w := dialWire(t, broker)
		written := make(chan error, 1)
		go func() { _, err := w.Write(frames); written <- err }()
		for i := range int64(count) {
			response := kmsg.ProduceResponse{Version: 9}
			w.receive(&response)
			wireEqual(t, "the offset", response.Topics[0].Partitions[0].BaseOffset, i)
		}
		fetched := kmsg.FetchResponse{Version: 12}
		w.receive(&fetched)
		wireEqual(t, "the high watermark", fetched.Topics[0].Partitions[0].HighWatermark, count)
		harness.Must(t, <-written)
		for i, record := range broker.Stored(policy) {
			wireEqual(t, "the value being intact", bytes.Equal(record.Value, value(i)), true)
		}
	}
}

func TestWireNoOffsetDependsOnTheClient(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 2, "partitioner=sticky")
	for software, none := range map[string]int64{"apache-kafka-java": -1, "kgo": -1, "kafka-python": -1, "librdkafka": -1 << 62} {
		w := dialWire(t, broker)
		wireAsk[kmsg.Response](w, &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: software, ClientSoftwareVersion: "1"})
		// One key goes by both lanes, so it is moved off one of them.
		first := w.produce(wireProduce("t", 0, wireKeyedBatch(wireNow(), []byte("key"), nil)))
		second := w.produce(wireProduce("t", 1, wireKeyedBatch(wireNow(), []byte("key"), nil)))
		wireEqual(t, software+"'s offset for a moved batch", min(first.BaseOffset, second.BaseOffset), none)
		wireEqual(t, "a true offset for the other", max(first.BaseOffset, second.BaseOffset) >= 0, true)
	}
}
