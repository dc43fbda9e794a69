package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

func mustLoad(t *testing.T, s shape) load {
	t.Helper()
	requests, err := newLoad(s)
	if err != nil {
		t.Fatal(err)
	}
	return requests
}

// decodeFrame reads a frame with franz-go's codec, and checks that it would have written the same bytes.
func decodeFrame(t *testing.T, f frame) []kmsg.ProduceRequestTopicPartition {
	t.Helper()
	request := kmsg.ProduceRequest{Version: produceVersion}
	const headerBytes = 4 + 2 + 2 + 4 + 2 + len(clientID) + 1
	if err := request.ReadFrom(f.bytes[headerBytes:]); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(f.bytes, formatter.AppendRequest(nil, &request, 0)) {
		t.Fatal("franz-go encodes the same request differently")
	}
	if request.Acks != -1 || request.Topics[0].Topic != "events" {
		t.Fatalf("acks %d, topic %q", request.Acks, request.Topics[0].Topic)
	}
	return request.Topics[0].Partitions
}

// decodeRecords reads a batch as a consumer would, which checks its CRC.
func decodeRecords(t *testing.T, batch []byte) []*kgo.Record {
	t.Helper()
	fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{},
		&kmsg.FetchResponseTopicPartition{RecordBatches: batch}, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		t.Fatal(fetched.Err)
	}
	return fetched.Records
}

// decodeConnection returns the records that one connection sends in a cycle, and checks their batches.
func decodeConnection(t *testing.T, s shape, requests [][]laneBatch) (records []*kgo.Record) {
	t.Helper()
	sequences, want := make([]int32, s.Partitions), map[int32]int32{}
	for _, batches := range requests {
		f := newFrame("events", identity{42, 3}, batches, effectsByLength{})
		f.stamp(sequences)
		for _, p := range decodeFrame(t, f) {
			var header kmsg.RecordBatch
			if err := header.ReadFrom(p.Records); err != nil || header.FirstSequence != want[p.Partition] {
				t.Fatalf("%s: sequence %d, want %d (%v)", s.Codec, header.FirstSequence, want[p.Partition], err)
			}
			if compressed := len(p.Records) < s.Records*s.ValueBytes*2/3; compressed != (s.Codec != "none") {
				t.Errorf("%s: a batch takes %d bytes", s.Codec, len(p.Records))
			}
			for _, r := range decodeRecords(t, p.Records) {
				r.Partition = p.Partition
				records = append(records, r)
				want[p.Partition]++
			}
		}
	}
	return records
}

func TestFramesHoldDistinctKeysOnTheirLanes(t *testing.T) {
	java := kgo.StickyKeyPartitioner(nil).ForTopic("")
	// The Java client's murmur2 of "foobar" is -790332482.
	if got, want := java.Partition(&kgo.Record{Key: []byte("foobar")}, 1000), (-790332482&math.MaxInt32)%1000; got != want {
		t.Fatalf("foobar goes to %d, but to %d under Java", got, want)
	}
	for codec := range codecs {
		s := shape{Partitions: 7, Connections: 2, Batches: 3, Records: 70, ValueBytes: 100, Codec: codec, Keys: 1000}
		keys, lanes := map[string]bool{}, map[int32]bool{}
		for _, requests := range mustLoad(t, s) {
			for _, r := range decodeConnection(t, s, requests) {
				if keys[string(r.Key)] || len(r.Key) != keyBytes || len(r.Value) != s.ValueBytes ||
					r.ProducerID != 42 || r.ProducerEpoch != 3 || java.Partition(r, s.Partitions) != int(r.Partition) {
					t.Fatalf("%s: a repeated or wrong record: %+v", codec, r)
				}
				keys[string(r.Key)], lanes[r.Partition] = true, true
			}
		}
		if len(keys) < s.Keys || len(lanes) != s.Partitions {
			t.Errorf("%s: %d keys on %d lanes", codec, len(keys), len(lanes))
		}
	}
}

func TestPatchedCRCMatchesARecomputedOne(t *testing.T) {
	s := shape{Partitions: 5, Connections: 1, Batches: 5, Records: 9, ValueBytes: 200, Codec: "lz4"}
	f := newFrame("events", identity{7, 0}, mustLoad(t, s)[0][0], effectsByLength{})
	batches := decodeFrame(t, f) // these are views of the frame
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Int32Range(0, math.MaxInt32), s.Partitions, s.Partitions).Draw(t, "sequences")
		f.stamp(append([]int32(nil), want...))
		for _, p := range batches {
			if got := int32(binary.BigEndian.Uint32(p.Records[batchSequenceAt:])); got != want[p.Partition] || !intact(p.Records) {
				t.Fatalf("lane %d: sequence %d, want %d; CRC right: %v", p.Partition, got, want[p.Partition], intact(p.Records))
			}
		}
	})
	if batches[0].Records[batchHeaderBytes]++; intact(batches[0].Records) {
		t.Fatal("a damaged batch passes as intact")
	}
}

func TestEveryErrorCodeInAnAcknowledgementIsSeen(t *testing.T) {
	reply := func(refused int32) []byte {
		answered := kmsg.ProduceResponseTopic{Topic: "events"}
		for lane := range int32(3) {
			p := kmsg.NewProduceResponseTopicPartition()
			p.Partition = lane
			p.UnknownTags.Set(9, []byte("later"))
			if lane == refused {
				p.ErrorCode, p.ErrorMessage = kerr.InvalidRecord.Code, kmsg.StringPtr("the reason")
				p.ErrorRecords = []kmsg.ProduceResponseTopicPartitionErrorRecord{{ErrorMessage: kmsg.StringPtr("this one")}}
			}
			answered.Partitions = append(answered.Partitions, p)
		}
		return (&kmsg.ProduceResponse{Version: produceVersion, Topics: []kmsg.ProduceResponseTopic{answered}}).AppendTo(nil)
	}
	for lane := range int32(3) {
		if err := checkAcknowledgement(reply(lane), 3); !errors.Is(err, kerr.InvalidRecord) || !strings.Contains(err.Error(), "the reason") {
			t.Errorf("lane %d refused: %v", lane, err)
		}
	}
	clean := reply(-1)
	if err := checkAcknowledgement(clean, 3); err != nil {
		t.Error(err)
	}
	if checkAcknowledgement(clean, 4) == nil {
		t.Error("a reply that leaves out a batch passes")
	}
	if err := checkAcknowledgement(clean[:len(clean)/2], 3); !errors.Is(err, kbin.ErrNotEnoughData) {
		t.Errorf("half a reply: %v", err)
	}
}

func TestOnlyWholeBatchesCountAsServed(t *testing.T) {
	s := shape{Partitions: 1, Connections: 1, Batches: 1, Records: 4, ValueBytes: 50, Codec: "none"}
	b := mustLoad(t, s)[0][0][0].batch
	var log []byte
	for b.FirstOffset = 100; b.FirstOffset < 112; b.FirstOffset += 4 {
		log = b.AppendTo(log)
	}
	if got := scanBatches(log[:len(log)-1]); got.records != 8 || got.nextOffset != 108 {
		t.Errorf("%d records, up to offset %d", got.records, got.nextOffset)
	}
}
