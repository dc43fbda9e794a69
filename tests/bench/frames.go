package main

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/twmb/franz-go/pkg/kbin"
)

// Byte positions in a v2 record batch.
const (
	batchLengthAt     = 8
	batchLengthEnd    = 12 // the length counts what follows this
	batchCRCAt        = 17
	batchCRCEnd       = 21 // the CRC covers what follows this
	batchLastDeltaAt  = 23
	batchSequenceAt   = 53
	batchCountAt      = 57
	batchHeaderBytes  = 61
	produceVersion    = 9
	requestWaitMillis = 60_000
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// crcEffects says how a batch's CRC changes when each bit of its sequence number is set. A CRC is linear in the
// message's bits, so this depends only on how many bytes follow the sequence number, not on what they are.
type crcEffects [32]uint32

// effectsByLength caches crcEffects by the length of the batch.
type effectsByLength map[int]*crcEffects

func (cache effectsByLength) of(batchBytes int) *crcEffects {
	if effects, ok := cache[batchBytes]; ok {
		return effects
	}
	tail := make([]byte, batchBytes-batchSequenceAt)
	ofZeros := crc32.Checksum(tail, castagnoli)
	effects := new(crcEffects)
	for bit := range effects {
		binary.BigEndian.PutUint32(tail, 1<<bit)
		effects[bit] = crc32.Checksum(tail, castagnoli) ^ ofZeros
	}
	cache[batchBytes] = effects
	return effects
}

// slot is the place of one batch in a frame.
type slot struct {
	lane      int32
	position  int
	crcAtZero uint32 // with sequence number 0
	effects   *crcEffects
}

// frame is a whole Produce request as it goes on the wire.
type frame struct {
	bytes           []byte
	slots           []slot
	recordsPerBatch int32
}

// identity is an idempotent producer's id and epoch.
type identity struct {
	id    int64
	epoch int16
}

// newFrame encodes an acks=all request. It is written by hand because the batches' positions are needed.
func newFrame(topic string, producer identity, batches []laneBatch, effects effectsByLength) frame {
	f := frame{slots: make([]slot, len(batches)), recordsPerBatch: batches[0].batch.NumRecords}
	out := make([]byte, 4)         // the size, filled in last
	out = kbin.AppendInt16(out, 0) // Produce
	out = kbin.AppendInt16(out, produceVersion)
	out = kbin.AppendInt32(out, 0) // correlation id
	out = kbin.AppendString(out, clientID)
	out = append(out, noTags)
	out = kbin.AppendCompactNullableString(out, nil) // no transaction
	out = kbin.AppendInt16(out, -1)                  // acks=all
	out = kbin.AppendInt32(out, requestWaitMillis)
	out = kbin.AppendCompactArrayLen(out, 1)
	out = kbin.AppendCompactString(out, topic)
	out = kbin.AppendCompactArrayLen(out, len(batches))
	for i, b := range batches {
		b.batch.ProducerID, b.batch.ProducerEpoch = producer.id, producer.epoch
		size := batchLengthEnd + int(b.batch.Length)
		out = kbin.AppendInt32(out, b.lane)
		out = kbin.AppendCompactArrayLen(out, size)
		position := len(out)
		out = b.batch.AppendTo(out)
		f.slots[i] = slot{b.lane, position, crc32.Checksum(out[position+batchCRCEnd:], castagnoli), effects.of(size)}
		out = append(out, noTags)
	}
	out = append(out, noTags, noTags) // of the topic and of the request
	binary.BigEndian.PutUint32(out, uint32(len(out)-4))
	f.bytes = out
	return f
}

// stamp gives each batch its lane's next sequence number and the matching CRC, without reading its records.
func (f *frame) stamp(sequences []int32) {
	for _, s := range f.slots {
		sequence := uint32(sequences[s.lane])
		sequences[s.lane] += f.recordsPerBatch
		crc := s.crcAtZero
		for rest := sequence; rest != 0; rest &= rest - 1 {
			crc ^= s.effects[bits.TrailingZeros32(rest)]
		}
		header := f.bytes[s.position:]
		binary.BigEndian.PutUint32(header[batchSequenceAt:], sequence)
		binary.BigEndian.PutUint32(header[batchCRCAt:], crc)
	}
}

// served describes the whole batches of one partition in a Fetch reply, which may end in part of one.
type served struct {
	records    int64
	nextOffset int64
	last       []byte // nil if there is no whole batch
}

func scanBatches(data []byte) (s served) {
	for len(data) >= batchHeaderBytes {
		size := batchLengthEnd + int(binary.BigEndian.Uint32(data[batchLengthAt:]))
		if size < batchHeaderBytes || size > len(data) {
			break
		}
		s.records += int64(binary.BigEndian.Uint32(data[batchCountAt:]))
		s.nextOffset = int64(binary.BigEndian.Uint64(data)) + int64(binary.BigEndian.Uint32(data[batchLastDeltaAt:])) + 1
		s.last, data = data[:size], data[size:]
	}
	return s
}

func intact(batch []byte) bool {
	return binary.BigEndian.Uint32(batch[batchCRCAt:]) == crc32.Checksum(batch[batchCRCEnd:], castagnoli)
}
