package tests

import (
	"bytes"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

// wireStampedBytes is the start of a batch, where the broker writes its offset and epoch.
const wireStampedBytes = 16

func TestWireFetchesEverySizeInEveryVersion(t *testing.T) {
	broker := harness.Start(t)
	sizes := []int{10, 8 << 20, 3000, 300_000, 20, 3000}
	broker.CreateTopic("t", int32(len(sizes)+1), "max.message.bytes=10000000")
	w := dialWire(t, broker)
	var sent [][]byte
	for partition, size := range sizes {
		sent = append(sent, wireBatch(wireNow(), bytes.Repeat([]byte{byte(partition)}, size)))
		wireCode(t, w.produce(wireProduce("t", int32(partition), sent[partition])).ErrorCode, nil)
	}
	topics, err := broker.Kadm().ListTopics(harness.Context(t))
	harness.Must(t, err)
	w.eachVersion(kmsg.Fetch, func(version int16) {
		request := wireFetch("t", make([]int64, len(sizes)+2)...)
		request.Version, request.IsolationLevel, request.Topics[0].TopicID = version, int8(version%2), topics["t"].ID
		fetched := w.fetch(request)
		for partition, records := range sent {
			wireEqual(t, "the high watermark", fetched[partition].HighWatermark, 1)
			wireEqual(t, "the records being intact", bytes.Equal(fetched[partition].RecordBatches[wireStampedBytes:], records[wireStampedBytes:]), true)
		}
		empty, missing := fetched[len(sizes)], fetched[len(sizes)+1]
		wireCode(t, missing.ErrorCode, kerr.UnknownTopicOrPartition)
		wireEqual(t, "having null records", empty.RecordBatches == nil || missing.RecordBatches == nil, false)
	})
}

func TestWireFetchHonoursItsLimits(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 2)
	w := dialWire(t, broker)
	records := wireBatch(wireNow(), make([]byte, 1000))
	for i := range int32(6) {
		wireCode(t, w.produce(wireProduce("t", i%2, records)).ErrorCode, nil)
	}
	size := int32(len(records))
	for _, c := range []struct{ total, each, first, second int32 }{{6 * size, 3 * size, 3, 3}, {6 * size, 2 * size, 2, 2}, {4 * size, 3 * size, 3, 1}, {1, 1, 1, 0}} {
		request := wireFetch("t", 0, 0)
		request.MaxBytes, request.Topics[0].Partitions[0].PartitionMaxBytes, request.Topics[0].Partitions[1].PartitionMaxBytes = c.total, c.each, c.each
		fetched := w.fetch(request)
		wireEqual(t, "the batches fetched", [2]int32{int32(len(fetched[0].RecordBatches)) / size, int32(len(fetched[1].RecordBatches)) / size}, [2]int32{c.first, c.second})
	}
	wireCode(t, w.fetch(wireFetch("t", 4))[0].ErrorCode, kerr.OffsetOutOfRange)
	inSession := wireFetch("t", 0)
	inSession.SessionID, inSession.SessionEpoch = 7, 1
	wireCode(t, wireAsk[*kmsg.FetchResponse](w, inSession).ErrorCode, kerr.FetchSessionIDNotFound)
}

func TestWireFetchWaitsForItsMinBytes(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	consumer, producer := dialWire(t, broker), dialWire(t, broker)
	records := wireBatch(wireNow(), nil)
	request := wireFetch("t", 0)
	request.MinBytes, request.MaxWaitMillis = int32(2*len(records)), 100
	began := time.Now()
	consumer.fetch(request)
	wireEqual(t, "an empty fetch being held", time.Since(began) >= 100*time.Millisecond, true)

	request.MaxWaitMillis = 600_000
	consumer.send(request)
	producer.produce(wireProduce("t", 0, records))
	producer.produce(wireProduce("t", 0, records))
	response := kmsg.FetchResponse{Version: 12}
	consumer.receive(&response)
	wireEqual(t, "the bytes fetched", len(response.Topics[0].Partitions[0].RecordBatches), 2*len(records))
}

// The producer's goroutine answers a Fetch that waits, and here finds the consumer's socket full.
func TestWireAConsumerThatReadsNothingHoldsNoProducerAndMissesNoRecord(t *testing.T) {
	const records, valueBytes = 2000, 3500 // more than both ends of a socket hold
	broker := harness.Start(t)
	broker.CreateTopic("t", 1, "flush.policy=os")
	consumer, producer := dialWire(t, broker), dialWire(t, broker)
	harness.Must(t, consumer.Conn.(*raw.Conn).Conn.(*net.TCPConn).SetReadBuffer(64<<10))
	var sent [][]byte
	for offset := range int64(records) {
		request := wireFetch("t", offset)
		request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, 1, 600_000
		consumer.send(request)
		producer.fetch(wireFetch("t", offset)) // which gives the consumer's time to begin its wait
		sent = append(sent, wireBatch(wireNow(), bytes.Repeat([]byte{byte(offset)}, valueBytes)))
		wireCode(t, producer.produce(wireProduce("t", 0, sent[offset])).ErrorCode, nil)
	}
	for _, want := range sent {
		response := kmsg.FetchResponse{Version: 12}
		consumer.receive(&response)
		got := response.Topics[0].Partitions[0].RecordBatches
		wireEqual(t, "the batch being the one sent", bytes.Equal(got[wireStampedBytes:], want[wireStampedBytes:]), true)
	}
}

func TestWireFindsOffsetsByTimeAndEpoch(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	w := dialWire(t, broker)
	base := wireNow() - 1000
	for _, millis := range []int64{10, 30, 20} {
		wireCode(t, w.produce(wireProduce("t", 0, wireBatch(base+millis, nil))).ErrorCode, nil)
	}
	w.eachVersion(kmsg.ListOffsets, func(version int16) {
		for timestamp, want := range map[int64]int64{-2: 0, -1: 3, base: 0, base + 11: 1, base + 30: 1, base + 31: -1} {
			wireEqual(t, "the offset", w.listOffset(version, "t", timestamp).Offset, want)
		}
		wireCode(t, w.listOffset(version, "missing", -1).ErrorCode, kerr.UnknownTopicOrPartition)
	})
	wireEqual(t, "the newest timestamp", w.listOffset(7, "t", -3).Timestamp, base+30)

	epoch := w.listOffset(7, "t", -1).LeaderEpoch
	w.eachVersion(kmsg.OffsetForLeaderEpoch, func(version int16) {
		found := wireAsk[*kmsg.OffsetForLeaderEpochResponse](w, &kmsg.OffsetForLeaderEpochRequest{Version: version, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{
			Topic: "t", Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: epoch, LeaderEpoch: epoch}, {CurrentLeaderEpoch: epoch + 1}},
		}}}).Topics[0].Partitions
		wireEqual(t, "the epoch's end", found[0].EndOffset, 3)
		wireCode(t, found[1].ErrorCode, kerr.UnknownLeaderEpoch)
	})
	ahead := wireFetch("t", 0)
	ahead.Topics[0].Partitions[0].CurrentLeaderEpoch = epoch + 1
	wireCode(t, w.fetch(ahead)[0].ErrorCode, kerr.UnknownLeaderEpoch)
}
