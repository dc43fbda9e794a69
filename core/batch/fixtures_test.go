package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// The batches in these tests are encoded by franz-go, which shares no framing code with this package.

const someTime = 1_700_000_000_000

var (
	everyCodec = []Codec{None, Gzip, Snappy, LZ4, Zstd}
	lenient    = Rules{MaxBytes: math.MaxInt32, AllowZstd: true, MinTimestamp: math.MinInt64, MaxTimestamp: math.MaxInt64}

	clientCompressors = map[Codec]kgo.Compressor{
		Gzip:   clientCompressor(kgo.GzipCompression()),
		Snappy: clientCompressor(kgo.SnappyCompression()),
		LZ4:    clientCompressor(kgo.Lz4Compression()),
		Zstd:   clientCompressor(kgo.ZstdCompression()),
	}
)

func clientCompressor(codec kgo.CompressionCodec) kgo.Compressor {
	compressor, err := kgo.DefaultCompressor(codec)
	must(err)
	return compressor
}

// draft is a batch that a test can spoil before it is encoded.
type draft struct {
	kmsg.RecordBatch
	records []kmsg.Record
}

func newDraft(records ...kmsg.Record) *draft {
	d := &draft{records: records, RecordBatch: kmsg.RecordBatch{
		Magic: 2, PartitionLeaderEpoch: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		FirstTimestamp: someTime, MaxTimestamp: -1, NumRecords: int32(len(records)), LastOffsetDelta: int32(len(records) - 1),
	}}
	for i := range records {
		records[i].OffsetDelta = int32(i)
		d.MaxTimestamp = max(d.MaxTimestamp, someTime+records[i].TimestampDelta64)
	}
	return d
}

func threeRecords() *draft {
	return newDraft(
		kmsg.Record{Key: []byte("a"), Value: bytes.Repeat([]byte("one "), 100)},
		kmsg.Record{Key: []byte{}, TimestampDelta64: 20, Headers: []kmsg.Header{{Key: "trace", Value: []byte("7")}, {Key: "null"}}},
		kmsg.Record{Key: []byte("c"), Value: []byte{}, TimestampDelta64: -10},
	)
}

// plain returns the records, uncompressed.
func (d *draft) plain() (data []byte) {
	for _, record := range d.records {
		record.Length = 0
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		data = record.AppendTo(data)
	}
	return data
}

func (d *draft) encode(codec Codec) Batch { return d.around(codec, clientCompress(codec, d.plain())) }

// around returns the draft's header followed by payload, with the right length and checksum.
func (d *draft) around(codec Codec, payload []byte) Batch {
	header := d.RecordBatch
	header.Attributes |= int16(codec)
	header.Records, header.Length = payload, int32(49+len(payload))
	encoded := header.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[17:], crc32.Checksum(encoded[21:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded
}

func clientCompress(codec Codec, data []byte) []byte {
	if codec == None {
		return data
	}
	compressed, _ := clientCompressors[codec].Compress(new(bytes.Buffer), data)
	return compressed
}

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// clientRead returns what a consumer makes of batches, and the offset that it would fetch next.
func clientRead(t tester, batches []byte) ([]*kgo.Record, int64) {
	t.Helper()
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{},
		&kmsg.FetchResponseTopicPartition{RecordBatches: batches}, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		t.Fatalf("franz-go cannot read the batch: %v", fetched.Err)
	}
	return fetched.Records, next
}

func sameField(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func wantRecords(t tester, got []Record, want *draft) {
	t.Helper()
	if len(got) != len(want.records) {
		t.Fatalf("got %d records, want %d", len(got), len(want.records))
	}
	for i, record := range want.records {
		if got[i].Offset != want.FirstOffset+int64(record.OffsetDelta) || got[i].Timestamp != want.FirstTimestamp+record.TimestampDelta64 ||
			!sameField(got[i].Key, record.Key) || !sameField(got[i].Value, record.Value) ||
			!bytes.Equal(got[i].Body, AppendBody(nil, record.Key, record.Value, got[i].Headers)) {
			t.Fatalf("record %d is %+v, want %+v", i, got[i], record)
		}
	}
}

func wantCode(t tester, err error, want *kerr.Error) {
	t.Helper()
	if got := kerr.TypedErrorForCode(fault.Code(err)); got != want {
		t.Fatalf("got %v (%v), want %v", got, err, want)
	}
}

func forEachCodec(t *testing.T, codecs []Codec, test func(t *testing.T, codec Codec)) {
	for _, codec := range codecs {
		t.Run(codec.String(), func(t *testing.T) { test(t, codec) })
	}
}
