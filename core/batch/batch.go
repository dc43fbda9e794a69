// Package batch reads, checks and builds record batches in Kafka's v2 format, the same on the wire and on disk.
//
// A batch is a big-endian header and then its records, which are compressed together:
//
//	byte  size
//	   0     8  base offset
//	   8     4  length of all that follows
//	  12     4  leader epoch
//	  16     1  magic: 2
//	  17     4  CRC-32C of all that follows
//	  21     2  attributes: bits 0-2 codec, 3 log append time, 4 transactional, 5 control
//	  23     4  last offset delta
//	  27     8  base timestamp
//	  35     8  max timestamp
//	  43     8  producer id
//	  51     2  producer epoch
//	  53     4  base sequence
//	  57     4  record count
//	  61        records
package batch

import (
	"encoding/binary"
	"hash/crc32"
)

// HeaderSize is the number of bytes before a batch's records.
const HeaderSize = 61

const (
	lengthAt          = 8
	leaderEpochAt     = 12
	magicAt           = 16
	crcAt             = 17
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	baseTimestampAt   = 27
	maxTimestampAt    = 35
	producerIDAt      = 43
	producerEpochAt   = 51
	baseSequenceAt    = 53
	countAt           = 57

	flagsAt           = attributesAt + 1 // the low byte, which holds every attribute
	codecMask         = 0x07
	logAppendTimeFlag = 0x08
	transactionalFlag = 0x10
	controlFlag       = 0x20

	magic       = 2
	noTimestamp = -1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is one record batch. Its getters need only the first HeaderSize bytes.
type Batch []byte

// Traits is what the records of a batch have in common, and keep when they move to another batch.
type Traits struct {
	Codec                        Codec
	Transactional, LogAppendTime bool
	// ProducerID and ProducerEpoch are -1 for a producer that is not idempotent.
	ProducerID    int64
	ProducerEpoch int16
	// Level is how hard a Builder compresses, as in Compression. A batch does not record it.
	Level int32
}

// BaseOffset returns the first offset that the batch takes up.
func (b Batch) BaseOffset() int64 { return b.int64At(0) }

// LastOffset returns the last offset that the batch takes up.
func (b Batch) LastOffset() int64 { return b.BaseOffset() + int64(b.LastOffsetDelta()) }

// LastOffsetDelta returns LastOffset less BaseOffset.
func (b Batch) LastOffsetDelta() int32 { return b.int32At(lastOffsetDeltaAt) }

// Size returns the length of the whole batch as its header gives it. In a damaged header it can be anything, even negative.
func (b Batch) Size() int { return leaderEpochAt + int(b.int32At(lengthAt)) }

// LeaderEpoch returns the partition's leader epoch at the time of the append.
func (b Batch) LeaderEpoch() int32 { return b.int32At(leaderEpochAt) }

// CRC returns the checksum that the header holds.
func (b Batch) CRC() uint32 { return binary.BigEndian.Uint32(b[crcAt:]) }

// CutAtChecksum returns the bytes that the checksum leaves out, and then those that it covers.
func (b Batch) CutAtChecksum() (front, summed []byte) { return b[:attributesAt], b[attributesAt:] }

// Codec returns how the records are compressed.
func (b Batch) Codec() Codec { return Codec(b[flagsAt] & codecMask) }

// Transactional reports whether the batch belongs to a transaction.
func (b Batch) Transactional() bool { return b[flagsAt]&transactionalFlag != 0 }

// Control reports whether the batch holds a broker's marker rather than a producer's records.
func (b Batch) Control() bool { return b[flagsAt]&controlFlag != 0 }

// LogAppendTime reports whether MaxTimestamp stands in for every record's own timestamp.
func (b Batch) LogAppendTime() bool { return b[flagsAt]&logAppendTimeFlag != 0 }

// BaseTimestamp returns the time, in Unix milliseconds, that the records' timestamps count from.
func (b Batch) BaseTimestamp() int64 { return b.int64At(baseTimestampAt) }

// MaxTimestamp returns the latest of the records' timestamps, or -1.
func (b Batch) MaxTimestamp() int64 { return b.int64At(maxTimestampAt) }

// ProducerID returns the idempotent producer's id, or -1.
func (b Batch) ProducerID() int64 { return b.int64At(producerIDAt) }

// ProducerEpoch returns the idempotent producer's epoch, or -1.
func (b Batch) ProducerEpoch() int16 { return int16(binary.BigEndian.Uint16(b[producerEpochAt:])) }

// BaseSequence returns the first record's sequence number, or -1.
func (b Batch) BaseSequence() int32 { return b.int32At(baseSequenceAt) }

// Count returns the number of records, which after compaction can be less than the number of offsets.
func (b Batch) Count() int32 { return b.int32At(countAt) }

// Traits returns the traits of the batch.
func (b Batch) Traits() Traits {
	return Traits{
		Codec:         b.Codec(),
		Transactional: b.Transactional(),
		LogAppendTime: b.LogAppendTime(),
		ProducerID:    b.ProducerID(),
		ProducerEpoch: b.ProducerEpoch(),
	}
}

// Intact reports whether b is exactly one v2 batch, with the right checksum. It accepts a slice of any length.
func (b Batch) Intact() bool {
	return len(b) >= HeaderSize && b.Size() == len(b) && b[magicAt] == magic && b.CRC() == b.checksum()
}

// Stamp gives the batch its place in a partition. The checksum covers neither field.
func (b Batch) Stamp(baseOffset int64, leaderEpoch int32) {
	b.putInt64(0, baseOffset)
	b.putInt32(leaderEpochAt, leaderEpoch)
}

// SetLogAppendTime makes millis the timestamp of every record, and redoes the checksum. b must be exactly one batch.
func (b Batch) SetLogAppendTime(millis int64) {
	b[flagsAt] |= logAppendTimeFlag
	b.putInt64(maxTimestampAt, millis)
	b.seal()
}

func (b Batch) checksum() uint32 { return crc32.Checksum(b[attributesAt:], castagnoli) }

// seal makes the length and the checksum match the bytes.
func (b Batch) seal() {
	b.putInt32(lengthAt, int32(len(b)-leaderEpochAt))
	binary.BigEndian.PutUint32(b[crcAt:], b.checksum())
}

func (b Batch) int32At(at int) int32         { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b Batch) int64At(at int) int64         { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b Batch) putInt32(at int, value int32) { binary.BigEndian.PutUint32(b[at:], uint32(value)) }
func (b Batch) putInt64(at int, value int64) { binary.BigEndian.PutUint64(b[at:], uint64(value)) }
