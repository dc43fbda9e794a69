package tests

import (
	"encoding/binary"
	"io"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/tests/harness"
)

// wire is a connection that sends exactly the requests and versions that it is given.
type wire struct {
	net.Conn
	t              *testing.T
	sent, answered int32
}

func dialWire(t *testing.T, broker *harness.Broker) *wire {
	t.Helper()
	return &wire{Conn: harness.Dial(t, broker.Addr), t: t}
}

func wireFrame(request kmsg.Request, correlation int32) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("wire")).AppendRequest(nil, request, correlation)
}

func (w *wire) send(requests ...kmsg.Request) {
	w.t.Helper()
	var frames []byte
	for _, request := range requests {
		w.sent++
		frames = append(frames, wireFrame(request, w.sent)...)
	}
	_, err := w.Write(frames)
	harness.Must(w.t, err)
}

// receive reads the next reply, which must be in order and be exactly what kmsg would encode.
func (w *wire) receive(response kmsg.Response) {
	w.t.Helper()
	var header struct{ Size, Correlation int32 }
	harness.Must(w.t, binary.Read(w, binary.BigEndian, &header))
	body := make([]byte, header.Size-4)
	_, err := io.ReadFull(w, body)
	harness.Must(w.t, err)
	w.answered++
	wireEqual(w.t, "correlation id", header.Correlation, w.answered)
	if response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16() {
		body = body[1:]
	}
	harness.Must(w.t, response.ReadFrom(body))
	wireEqual(w.t, "length of the reply", len(body), len(response.AppendTo(nil)))
}

func wireAsk[Response kmsg.Response](w *wire, request kmsg.Request) Response {
	w.t.Helper()
	w.send(request)
	response := request.ResponseKind()
	w.receive(response)
	return response.(Response)
}

func (w *wire) expectClosed() {
	w.t.Helper()
	n, err := w.Read(make([]byte, 1))
	if timeout, ok := err.(interface{ Timeout() bool }); n > 0 || ok && timeout.Timeout() {
		w.t.Fatalf("the connection is still open: read %d bytes, %v", n, err)
	}
}

func wireEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func wireCode(t *testing.T, got int16, want error) {
	t.Helper()
	wireEqual(t, "the error", kerr.ErrorForCode(got), want)
}

// wireBatch returns a batch of one record.
func wireBatch(timestamp int64, value []byte) []byte { return wireKeyedBatch(timestamp, nil, value) }

func wireKeyedBatch(timestamp int64, key, value []byte) []byte {
	var builder batch.Builder
	builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
	builder.Add(timestamp, batch.AppendBody(nil, key, value, nil))
	return builder.Finish()
}

func wireProduce(topic string, partition int32, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: 9, Acks: -1, Topics: []kmsg.ProduceRequestTopic{{
		Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: records}},
	}}}
}

func (w *wire) produce(request *kmsg.ProduceRequest) kmsg.ProduceResponseTopicPartition {
	w.t.Helper()
	return wireAsk[*kmsg.ProduceResponse](w, request).Topics[0].Partitions[0]
}

// wireFetch asks for partitions 0, 1, ... from the given offsets, without waiting.
func wireFetch(topic string, offsets ...int64) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.Topics = 12, []kmsg.FetchRequestTopic{{Topic: topic}}
	for partition, offset := range offsets {
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = int32(partition), offset, 32<<20
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, wanted)
	}
	return request
}

func (w *wire) fetch(request *kmsg.FetchRequest) []kmsg.FetchResponseTopicPartition {
	w.t.Helper()
	return wireAsk[*kmsg.FetchResponse](w, request).Topics[0].Partitions
}

func (w *wire) listOffset(version int16, topic string, timestamp int64) kmsg.ListOffsetsResponseTopicPartition {
	w.t.Helper()
	return wireAsk[*kmsg.ListOffsetsResponse](w, &kmsg.ListOffsetsRequest{Version: version, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{
		Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: timestamp}},
	}}}).Topics[0].Partitions[0]
}

// eachVersion calls do with each version of an API that the broker advertises.
func (w *wire) eachVersion(key kmsg.Key, do func(version int16)) {
	w.t.Helper()
	for _, api := range wireAsk[*kmsg.ApiVersionsResponse](w, &kmsg.ApiVersionsRequest{}).ApiKeys {
		if api.ApiKey == key.Int16() {
			for version := api.MinVersion; version <= api.MaxVersion; version++ {
				w.t.Logf("%s v%d", key.Name(), version)
				do(version)
			}
			return
		}
	}
	w.t.Fatalf("%s is not advertised", key.Name())
}

func wireNow() int64 { return time.Now().UnixMilli() }
