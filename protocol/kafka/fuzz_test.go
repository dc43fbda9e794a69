package kafka

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
)

// FuzzFrames reads a stream as a connection does. What our own decoders take, they must read as kmsg does.
func FuzzFrames(f *testing.F) {
	for version := range int16(19) {
		produce := &kmsg.ProduceRequest{Version: version % 12, Topics: []kmsg.ProduceRequestTopic{{
			Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 1, Records: []byte("records")}},
		}}}
		fetch := &kmsg.FetchRequest{
			Version: max(version, 4), SessionEpoch: 1, ForgottenTopics: []kmsg.FetchRequestForgottenTopic{{Topic: "u", Partitions: []int32{1}}},
			Topics: []kmsg.FetchRequestTopic{{Topic: "t", Partitions: []kmsg.FetchRequestTopicPartition{{Partition: 2, FetchOffset: 3}}}},
		}
		formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID("c"))
		f.Add(append(formatter.AppendRequest(nil, produce, 1), formatter.AppendRequest(nil, fetch, 2)...))
	}
	server := &Server{apis: indexAPIs(), buffers: newBufferPool(nil), maxRequestBytes: 1 << 16}
	f.Fuzz(func(t *testing.T, stream []byte) {
		c := &conn{server: server, session: &broker.Session{}}
		c.in.reader, c.in.stopping = bytes.NewReader(stream), t.Context()
		for {
			h, size, err := c.peekFrame()
			if err != nil {
				return
			}
			r, err := c.readFrame(h, size, true)
			if err != nil {
				return
			}
			if !bytes.Equal(r.buffer.bytes, stream[:sizeBytes+size]) {
				t.Fatalf("the frame is %x", r.buffer.bytes)
			}
			stream = stream[sizeBytes+size:]
			compareProduce(t, r)
			compareFetch(t, r)
			server.buffers.giveBack(r.buffer)
		}
	})
}

func compareProduce(t *testing.T, r request) {
	call, want := produceCall{header: r.header}, kmsg.ProduceRequest{Version: r.version}
	if r.key != kmsg.Produce || call.decode(r.body, new(names)) != nil || want.ReadFrom(r.body) != nil {
		return
	}
	for i, topic := range want.Topics {
		for j, sent := range topic.Partitions {
			if got := call.request.Topics[i]; got.Name != topic.Topic || got.Batches[j].Partition != sent.Partition || !bytes.Equal(got.Batches[j].Records, sent.Records) {
				t.Fatalf("got %+v, want %+v", got, topic)
			}
		}
	}
}

func compareFetch(t *testing.T, r request) {
	call, want := fetchCall{header: r.header}, kmsg.FetchRequest{Version: r.version}
	if r.key != kmsg.Fetch || call.decode(r.body, new(names)) != nil || want.ReadFrom(r.body) != nil {
		return
	}
	for i, topic := range want.Topics {
		for j, wanted := range topic.Partitions {
			if got := call.request.Topics[i]; got.Name != topic.Topic || got.Partitions[j].Partition != wanted.Partition || got.Partitions[j].Offset != wanted.FetchOffset {
				t.Fatalf("got %+v, want %+v", got, topic)
			}
		}
	}
}
