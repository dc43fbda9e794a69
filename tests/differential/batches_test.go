//go:build compat

package differential

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/raw"
)

// Batches are made and read here with franz-go alone, so that a fault in Weir's own code for them cannot hide.
const (
	lengthAt, magicAt, producerAt, headerBytes = 8, 16, 43, 61

	codecBits, appendTimeBit, transactionalBit, controlBit = 0x07, 0x08, 0x10, 0x20
)

var (
	codecs = []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	// baseTime is where the records' timestamps start.
	baseTime = time.Now().Add(-time.Hour).UnixMilli()
)

// draft is a batch that can still be spoiled.
type draft struct {
	kmsg.RecordBatch
	records []kmsg.Record
	// overstated is added to the length that the first record states.
	overstated int
}

func (p *pair) draft() *draft {
	d := &draft{RecordBatch: kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, Attributes: int16(p.IntN(len(codecs))), FirstTimestamp: baseTime + p.Int64N(1000),
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1 + p.Int32N(4),
	}}
	d.LastOffsetDelta = d.NumRecords - 1
	for i := range d.NumRecords {
		record := kmsg.Record{
			OffsetDelta: i, TimestampDelta64: int64(i) * p.Int64N(50), Key: oneOf(p, nil, []byte{}, []byte("a"), []byte("b")),
			Value: mostly(p, bytes.Repeat([]byte{byte(p.Uint32())}, p.IntN(200)), nil),
		}
		if p.coin() {
			record.Headers = []kmsg.Header{{Key: "h", Value: oneOf(p, nil, []byte("v"))}}
		}
		d.records, d.MaxTimestamp = append(d.records, record), max(d.MaxTimestamp, d.FirstTimestamp+record.TimestampDelta64)
	}
	return d
}

func (d *draft) withCodec(codec int16) *draft {
	d.Attributes = d.Attributes&^codecBits | codec
	return d
}

func (d *draft) encode() []byte {
	batch := d.RecordBatch
	for i, record := range d.records {
		body := record.AppendTo(nil)[1:]
		length := len(body)
		if i == 0 {
			length += d.overstated
		}
		batch.Records = append(binary.AppendVarint(batch.Records, int64(length)), body...)
	}
	if codec := int(d.Attributes & codecBits); codec > 0 && codec < len(codecs) {
		compressor, _ := kgo.DefaultCompressor(codecs[codec])
		batch.Records, _ = compressor.Compress(new(bytes.Buffer), batch.Records)
	}
	return framed(batch)
}

func framed(batch kmsg.RecordBatch) []byte {
	batch.Length = int32(headerBytes - lengthAt - 4 + len(batch.Records))
	return raw.Sealed(batch.AppendTo(nil))
}

// producerOf returns the producer id of a batch that matches its checksum.
func producerOf(batch []byte) (int64, bool) {
	if len(batch) < headerBytes || !bytes.Equal(batch, raw.Sealed(bytes.Clone(batch))) {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(batch[producerAt:])), true
}

func setProducer(batch []byte, producer int64) {
	binary.BigEndian.PutUint64(batch[producerAt:], uint64(producer))
	raw.Sealed(batch)
}

// fetchedBatch is what is compared of a stored batch.
type fetchedBatch struct {
	FirstOffset, ProducerID, MaxTimestamp      int64
	LeaderEpoch, LastOffsetDelta, BaseSequence int32
	Attributes, ProducerEpoch                  int16
	Records                                    string
}

// decodeBatches drops a last batch that is cut short, as clients do. It leaves out the times that a broker's clock gave.
func decodeBatches(data []byte) (batches []fetchedBatch) {
	for {
		var b kmsg.RecordBatch
		if b.ReadFrom(data) != nil {
			return batches
		}
		size := lengthAt + 4 + int(b.Length)
		if whole := data[:size]; !bytes.Equal(whole, raw.Sealed(bytes.Clone(whole))) {
			return append(batches, fetchedBatch{FirstOffset: b.FirstOffset, Records: "a wrong checksum"})
		}
		if b.Attributes&(appendTimeBit|controlBit) != 0 {
			b.FirstTimestamp, b.MaxTimestamp = 0, 0
		}
		data, batches = data[size:], append(batches, fetchedBatch{
			b.FirstOffset, b.ProducerID, b.MaxTimestamp, b.PartitionLeaderEpoch, b.LastOffsetDelta, b.FirstSequence,
			b.Attributes, b.ProducerEpoch, spellRecords(b),
		})
	}
}

func spellRecords(b kmsg.RecordBatch) (text string) {
	data, err := kgo.DefaultDecompressor().Decompress(b.Records, kgo.CompressionCodecType(b.Attributes&codecBits))
	for err == nil && len(data) > 0 {
		var r kmsg.Record
		if err = r.ReadFrom(data); err == nil {
			text += fmt.Sprintf("{+%d at %d: %#v=%t/%x %v}", r.OffsetDelta, b.FirstTimestamp+r.TimestampDelta64, r.Key, r.Value != nil, r.Value, r.Headers)
			data = data[len(binary.AppendVarint(nil, int64(r.Length)))+int(r.Length):]
		}
	}
	return fmt.Sprint(text, err)
}

// s2Batch returns a batch that claims to be snappy, and has a run so long that S2 writes it with a repeat code.
func s2Batch() []byte {
	record := kmsg.Record{Value: bytes.Repeat([]byte("ab"), 1000)}
	for i := range 250 { // or it would be denser than snappy can be
		record.Key = append(record.Key, byte(i))
	}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	batch := kmsg.RecordBatch{
		Magic: 2, Attributes: 2, FirstTimestamp: baseTime, MaxTimestamp: baseTime, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: 1, Records: s2.Encode(nil, record.AppendTo(nil)), //nolint:staticcheck // S2 itself is what is tested
	}
	return framed(batch)
}
