package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	keyBytes = 16
	// maxLoadBytes bounds the records encoded beforehand. Large records get fewer distinct keys.
	maxLoadBytes = 64 << 20
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// laneBatch is a batch that lacks only its producer, sequence and CRC.
type laneBatch struct {
	lane  int32
	batch kmsg.RecordBatch
}

// load holds the batches of every request that each connection cycles through: [connection][request][batch].
type load [][][]laneBatch

// newLoad makes the same records on every call, so that both brokers get the same bytes.
func newLoad(s shape) (load, error) {
	maker, err := newBatchMaker(s, javaHash)
	if err != nil {
		return nil, err
	}
	return maker.deal(min(s.Keys, maxLoadBytes/(keyBytes+s.ValueBytes))), nil
}

// The ways in which stock clients choose a key's lane.
var (
	javaHash       = kgo.StickyKeyPartitioner(nil)
	librdkafkaHash = kgo.StickyKeyPartitioner(func(key []byte, lanes int) int { return int(crc32.ChecksumIEEE(key) % uint32(lanes)) })
)

func newBatchMaker(s shape, hash kgo.Partitioner) (*batchMaker, error) {
	compressor, err := kgo.DefaultCompressor(codecs[s.Codec])
	return &batchMaker{
		shape:      s,
		keys:       &keyDealer{hash: hash.ForTopic(""), waiting: make([][][]byte, s.Partitions)},
		random:     rand.New(rand.NewPCG(1, 2)),
		compressor: compressor,
		timestamp:  time.Now().UnixMilli(),
	}, err
}

// deal makes a load of at least that many records, with keys that the maker has not used before.
func (m *batchMaker) deal(records int) load {
	s := m.shape
	// In one turn every connection sends one request.
	batchesPerTurn := s.Connections * s.Batches
	turns := max(divideUp(records, batchesPerTurn*s.Records), divideUp(s.Partitions, batchesPerTurn))

	requests, dealt := make(load, s.Connections), 0
	for range turns {
		for connection := range requests {
			request := make([]laneBatch, s.Batches)
			for i := range request {
				request[i] = m.batchFor(dealt % s.Partitions)
				dealt++
			}
			requests[connection] = append(requests[connection], request)
		}
	}
	return requests
}

func divideUp(a, b int) int { return (a + b - 1) / b }

type batchMaker struct {
	shape      shape
	keys       *keyDealer
	random     *rand.Rand
	compressor kgo.Compressor // nil without compression
	timestamp  int64
}

func (m *batchMaker) batchFor(lane int) laneBatch {
	var records, encoded []byte
	for i := range m.shape.Records {
		record := kmsg.Record{OffsetDelta: int32(i), Key: m.keys.next(lane), Value: m.value()}
		// The record's length comes first, and is one byte while it is still zero.
		encoded = record.AppendTo(encoded[:0])
		records = kbin.AppendVarintBytes(records, encoded[1:])
	}
	codec := kgo.CodecNone
	if m.compressor != nil {
		records, codec = m.compressor.Compress(new(bytes.Buffer), records)
	}
	return laneBatch{int32(lane), kmsg.RecordBatch{
		Length:               int32(batchHeaderBytes - batchLengthEnd + len(records)),
		PartitionLeaderEpoch: -1,
		Magic:                2,
		Attributes:           int16(codec),
		LastOffsetDelta:      int32(m.shape.Records - 1),
		FirstTimestamp:       m.timestamp,
		MaxTimestamp:         m.timestamp,
		NumRecords:           int32(m.shape.Records),
		Records:              records,
	}}
}

// value is JSON events cut to size: repeated names around varying numbers, which compress as logs and events do.
func (m *batchMaker) value() []byte {
	events := [...]string{"view", "click", "search", "add_to_cart", "checkout", "refund", "login", "logout"}
	regions := [...]string{"eu-west", "eu-north", "us-east", "us-west", "ap-south"}
	value := make([]byte, 0, m.shape.ValueBytes+128)
	for len(value) < m.shape.ValueBytes {
		value = fmt.Appendf(value, `{"event":"%s","session":"%08x","item":%d,"cents":%d,"region":"%s","status":"ok"}`,
			events[m.random.IntN(len(events))], m.random.Uint32(), m.random.IntN(100_000),
			m.random.IntN(20_000), regions[m.random.IntN(len(regions))])
	}
	return value[:m.shape.ValueBytes]
}

// keyDealer hands out distinct keys that a client would send to a given lane. Every dealer draws on the same keys.
type keyDealer struct {
	hash    kgo.TopicPartitioner
	waiting [][][]byte // by lane
	made    uint64
}

func (d *keyDealer) next(lane int) []byte {
	for len(d.waiting[lane]) == 0 {
		d.made++
		// An odd multiplier permutes the 44-bit numbers, so keys look random and never repeat.
		key := fmt.Appendf(nil, "user-%011x", d.made*0x9e3779b97f4a7c15&(1<<44-1))
		home := d.hash.Partition(&kgo.Record{Key: key}, len(d.waiting))
		d.waiting[home] = append(d.waiting[home], key)
	}
	key := d.waiting[lane][0]
	d.waiting[lane] = d.waiting[lane][1:]
	return key
}
