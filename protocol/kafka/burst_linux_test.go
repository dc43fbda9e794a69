package kafka

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
)

// burstRig is a connection whose first bytes have all arrived before the server begins to read.
type burstRig struct {
	t              *testing.T
	server         *Server
	client, served net.Conn
	codec          batch.Codec
	sent, answered int32
}

func (r *burstRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func newBurstRig(t *testing.T) *burstRig {
	r := &burstRig{t: t, server: simulatedServer(t, catalog.DefaultLimits())}
	r.client, r.served = tcpPair(t)
	r.must(r.client.SetDeadline(time.Now().Add(20 * time.Second))) // less than a tick, which would hide a reply that is stuck
	t.Cleanup(func() { _ = r.server.Shutdown(t.Context()) })       // that context has ended, so this cuts the connection
	_, err := r.server.broker.CreateTopic(r.server.broker.Connect("test"), broker.NewTopic{Name: "t", Partitions: 1, Replicas: 1})
	r.must(err)
	return r
}

func (r *burstRig) frame(request kmsg.Request) []byte {
	r.sent++
	return kmsg.NewRequestFormatter().AppendRequest(nil, request, r.sent)
}

func (r *burstRig) produce(requests, valueBytes int) (frames []byte) {
	for range requests {
		var builder batch.Builder
		builder.Start(nil, batch.Traits{Codec: r.codec, ProducerID: -1, ProducerEpoch: -1})
		builder.Add(0, batch.AppendBody(nil, nil, make([]byte, valueBytes), nil))
		frames = append(frames, r.frame(&kmsg.ProduceRequest{Version: 7, Acks: -1, Topics: []kmsg.ProduceRequestTopic{{
			Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Records: builder.Finish()}},
		}}})...)
	}
	return frames
}

func (r *burstRig) begin(bytes []byte) {
	_, err := r.client.Write(bytes)
	r.must(err)
	for socket := streamOf(r.served).(inspector); socket.unread() < len(bytes); {
		time.Sleep(time.Millisecond)
	}
	r.server.admit(r.served, endpoint{}, false)
}

// nextReply requires the replies to come in order.
func (r *burstRig) nextReply() []byte {
	r.t.Helper()
	var header struct{ Size, Correlation int32 }
	r.must(binary.Read(r.client, binary.BigEndian, &header))
	if r.answered++; header.Correlation != r.answered {
		r.t.Fatalf("the reply to request %d came in place of that to %d", header.Correlation, r.answered)
	}
	body := make([]byte, header.Size-4)
	_, err := io.ReadFull(r.client, body)
	r.must(err)
	return body
}

func (r *burstRig) expectStored(requests int) {
	r.t.Helper()
	for range requests {
		reply := kmsg.ProduceResponse{Version: 7}
		r.must(reply.ReadFrom(r.nextReply()))
		if outcome := reply.Topics[0].Partitions[0]; outcome.ErrorCode != 0 || outcome.BaseOffset != int64(r.answered-1) {
			r.t.Fatalf("request %d got %+v", r.answered, outcome)
		}
	}
}

func (r *burstRig) syncs() int64 {
	state, err := r.server.broker.FlushState(r.server.broker.Connect("test"), "t")
	r.must(err)
	return state.BrokerSyncs
}

func TestRequestsThatHaveArrivedShareOneSyncAndNoGoroutine(t *testing.T) {
	r := newBurstRig(t)
	before := r.syncs()
	r.begin(r.produce(10, 3000))
	r.expectStored(10)
	if syncs := r.syncs() - before; syncs != 1 {
		t.Errorf("they took %d syncs", syncs)
	}
	if r.handedOn() {
		t.Error("the pipeline's goroutine was started")
	}
}

func (r *burstRig) handedOn() (running bool) {
	r.server.eachConn(func(c *conn) {
		c.pipeline.mutex.Lock()
		defer c.pipeline.mutex.Unlock()
		running = c.pipeline.running
	})
	return running
}

func TestALongOrSlowBurstIsHandedOnAndAnsweredInOrder(t *testing.T) {
	for name, test := range map[string]struct {
		requests int
		codec    batch.Codec
	}{"long": {requests: 20 * fewRequests}, "compressed": {requests: 2, codec: batch.Gzip}} {
		t.Run(name, func(t *testing.T) {
			r := newBurstRig(t)
			r.codec = test.codec
			r.begin(r.produce(test.requests, 10))
			if r.expectStored(test.requests); !r.handedOn() {
				t.Error("the reader kept all to itself")
			}
		})
	}
}

func TestABurstIsAnsweredWhateverFollowsIt(t *testing.T) {
	const requests = 3
	for name, follow := range map[string]func(r *burstRig) []byte{
		"a part of a size":       func(r *burstRig) []byte { return r.produce(1, 10)[:2] },
		"a part of a header":     func(r *burstRig) []byte { return r.produce(1, 10)[:sizeBytes+minHeaderBytes-1] },
		"all but the last byte":  func(r *burstRig) []byte { frame := r.produce(1, 9000); return frame[:len(frame)-1] },
		"a part of another kind": func(r *burstRig) []byte { frame := r.frame(&kmsg.MetadataRequest{}); return frame[:len(frame)-1] },
		"another kind":           func(r *burstRig) []byte { return r.frame(&kmsg.ApiVersionsRequest{}) },
		"a refused version":      func(r *burstRig) []byte { return r.frame(&kmsg.ProduceRequest{Version: 2, Acks: -1}) },
		"no request at all":      func(*burstRig) []byte { return make([]byte, sizeBytes+minHeaderBytes) },
		"a wait for memory": func(r *burstRig) []byte {
			r.must(r.server.buffers.ordinary.Acquire(r.t.Context(), ordinaryBudget))
			return r.produce(1, 2*inputBytes)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newBurstRig(t)
			burst := r.produce(requests, 10)
			r.begin(slices.Concat(burst, follow(r)))
			r.expectStored(requests)
		})
	}
}
