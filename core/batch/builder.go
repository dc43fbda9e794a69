package batch

import (
	"encoding/binary"
	"math/bits"
)

// Builder writes one batch at a time: Start, then Add for each record, then Finish.
// Its zero value is ready. It is not for concurrent use.
type Builder struct {
	traits Traits
	dst    []byte
	// buffer ends with the header and the uncompressed records. It continues dst if they are to stay uncompressed,
	// and spare otherwise.
	buffer, spare               []byte
	headerAt                    int
	count                       int
	baseTimestamp, maxTimestamp int64
}

// Start begins a batch that Finish will append to dst. The Builder owns dst's free capacity until then.
func (b *Builder) Start(dst []byte, traits Traits) {
	buffer := dst
	if traits.Codec != None {
		buffer = b.spare
	}
	b.traits, b.dst, b.headerAt, b.count, b.maxTimestamp = traits, dst, len(buffer), 0, noTimestamp
	b.buffer = appendHeader(buffer, traits)
}

// Add appends a record with the next offset. It copies body, which is a Record.Body or comes from AppendBody.
func (b *Builder) Add(timestamp int64, body []byte) {
	if b.count == 0 {
		b.baseTimestamp = timestamp
	}
	b.maxTimestamp = max(b.maxTimestamp, timestamp)
	b.buffer = appendRecord(b.buffer, timestamp-b.baseTimestamp, int64(b.count), body)
	b.count++
}

// Len returns the size of the batch so far, with its header and before compression.
func (b *Builder) Len() int { return len(b.buffer) - b.headerAt }

// Count returns the number of records added since Start.
func (b *Builder) Count() int { return b.count }

// Finish returns dst with the batch appended: base offset 0, leader epoch -1 and base sequence -1.
// If no record was added, it appends nothing.
func (b *Builder) Finish() []byte {
	dst, buffer := b.dst, b.buffer
	b.dst, b.buffer, b.headerAt = nil, nil, 0
	if b.count == 0 {
		return dst
	}
	if codec := b.traits.Codec; codec != None {
		b.spare = recycle(buffer)
		buffer = codecs[codec].compress(append(dst, buffer[:HeaderSize]...), buffer[HeaderSize:], b.traits.Level)
	}
	built := Batch(buffer[len(dst):])
	built.putInt32(lastOffsetDeltaAt, int32(b.count-1))
	built.putInt64(baseTimestampAt, b.baseTimestamp)
	built.putInt64(maxTimestampAt, b.maxTimestamp)
	built.putInt32(countAt, int32(b.count))
	built.seal()
	return buffer
}

// AppendBody appends a Record.Body to dst. A nil key or value is null. headers is a Record.Headers, or nil for none.
func AppendBody(dst, key, value, headers []byte) []byte {
	dst = appendField(appendField(dst, key), value)
	if len(headers) == 0 {
		return binary.AppendVarint(dst, 0)
	}
	return append(dst, headers...)
}

// AppendEmpty appends a batch that holds no records and yet takes up offsets, of which there must be at least one.
// Consumers step over it, as they do over what Kafka's compaction leaves.
func AppendEmpty(dst []byte, baseOffset int64, offsets int32, leaderEpoch int32) []byte {
	buffer := appendHeader(dst, Traits{ProducerID: -1, ProducerEpoch: -1})
	built := Batch(buffer[len(dst):])
	built.Stamp(baseOffset, leaderEpoch)
	built.putInt32(lastOffsetDeltaAt, offsets-1)
	built.seal()
	return buffer
}

// appendHeader appends the unsealed header of a batch with no records.
func appendHeader(dst []byte, traits Traits) []byte {
	var space [HeaderSize]byte
	header := Batch(space[:])
	header.Stamp(0, -1)
	header[magicAt] = magic
	header[flagsAt] = byte(traits.Codec)
	if traits.LogAppendTime {
		header[flagsAt] |= logAppendTimeFlag
	}
	if traits.Transactional {
		header[flagsAt] |= transactionalFlag
	}
	header.putInt64(baseTimestampAt, noTimestamp)
	header.putInt64(maxTimestampAt, noTimestamp)
	header.putInt64(producerIDAt, traits.ProducerID)
	binary.BigEndian.PutUint16(header[producerEpochAt:], uint16(traits.ProducerEpoch))
	header.putInt32(baseSequenceAt, -1)
	return append(dst, header...)
}

func appendField(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

func varintSize(value int64) int {
	zigzag := uint64(value<<1) ^ uint64(value>>63)
	return (bits.Len64(zigzag|1) + 6) / 7
}
