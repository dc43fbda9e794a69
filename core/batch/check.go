package batch

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// Rules is what a topic and a request's version demand of a produced batch. No zero stands for "unlimited".
type Rules struct {
	// MaxBytes limits the size of the batch as it was sent.
	MaxBytes               int
	RequireKeys, AllowZstd bool
	// LogAppendTime says that the caller will call Batch.SetLogAppendTime, so the producer's timestamps do not matter.
	LogAppendTime bool
	// MinTimestamp and MaxTimestamp are the first and last timestamps allowed. A record may also have none (-1).
	MinTimestamp, MaxTimestamp int64
	// MaxRecordBytes, unlike the rest, is 0 for no limit. It limits each record of a compressed batch.
	MaxRecordBytes int
	// Recompress says that the caller will store the batch in the codec of Compression.
	Recompress  bool
	Compression Compression
}

// Summary is what Check learned of a batch's records.
type Summary struct {
	// Keyed says that at least one record has a key.
	Keyed bool
}

// Check decides whether one partition's bytes of a Produce request may be stored. Its errors carry Kafka's codes,
// and come in Kafka's order. Like Kafka, it corrects the header's max timestamp and timestamp type, in place.
//
// It also refuses, with INVALID_RECORD, what Kafka lets through or gives no code: bytes after the batch, offset deltas
// out of step, wrong lengths within a record, and records that do not decompress.
//
// If keep is not nil, the records of a good batch are appended to it. They are valid until Reset.
func (r *Reader) Check(records []byte, rules Rules, keep *[]Record) (Summary, error) {
	b := Batch(records)
	if err := checkFrame(b); err != nil {
		return Summary{}, err
	}
	if err := checkHeader(b, rules); err != nil {
		return Summary{}, err
	}
	if b.LogAppendTime() && !rules.LogAppendTime {
		b[flagsAt] &^= logAppendTimeFlag
		b.seal()
	}
	before := r.mark(keep)
	found, err := r.read(b, keep)
	if err == nil {
		err = checkRecords(b, found, rules)
	}
	if err == nil && rules.MaxRecordBytes > 0 {
		err = checkRecordSizes(r.space[before.bytes:], rules.MaxRecordBytes)
	}
	if err != nil || keep == nil {
		r.rewind(before, keep)
	}
	if err != nil {
		return Summary{}, err
	}
	if !rules.LogAppendTime && b.MaxTimestamp() != found.latest {
		b.putInt64(maxTimestampAt, found.latest)
		b.seal()
	}
	return Summary{Keyed: found.keyed > 0}, nil
}

// smallestMessage is the size of an empty message of format 0. Kafka calls any smaller size corrupt.
const smallestMessage = 26

// checkFrame makes sure that b is exactly one v2 batch, so that its header can be read.
func checkFrame(b Batch) error {
	switch {
	case len(b) >= leaderEpochAt && b.Size() < smallestMessage:
		return fault.New(kerr.CorruptMessage, "the batch gives its size as %d bytes, which is too small", b.Size())
	case len(b) > magicAt && b[magicAt] > magic:
		return fault.New(kerr.CorruptMessage, "the batch has the unknown format %d", b[magicAt])
	case len(b) <= magicAt || len(b) < b.Size():
		return fault.New(kerr.InvalidRecord, "the partition's %d bytes do not hold a whole batch", len(b))
	case b[magicAt] != magic:
		return fault.New(kerr.InvalidRecord, "the batch has format %d; use a client that writes format 2, of Kafka 0.11 and later", b[magicAt])
	case len(b) > b.Size():
		return fault.New(kerr.InvalidRecord, "%d bytes follow the batch; a request may hold only one batch for a partition", len(b)-b.Size())
	case len(b) < HeaderSize:
		return fault.New(kerr.CorruptMessage, "the batch has %d bytes, too few for its header", len(b))
	}
	return nil
}

func checkHeader(b Batch, rules Rules) error {
	switch {
	case b.Codec() == Zstd && !rules.AllowZstd:
		return fault.New(kerr.UnsupportedCompressionType, "zstd needs version 7 or later of the Produce request")
	case b.BaseOffset() != 0:
		return fault.New(kerr.InvalidRecord, "the batch has base offset %d; a producer must send 0", b.BaseOffset())
	case len(b) > rules.MaxBytes:
		return fault.New(kerr.MessageTooLarge, "the batch has %d bytes, and the topic's max.message.bytes is %d", len(b), rules.MaxBytes)
	case b.CRC() != b.checksum():
		return fault.New(kerr.CorruptMessage, "the batch does not match its checksum")
	case b.Count() <= 0 || b.LastOffsetDelta() != b.Count()-1:
		return fault.New(kerr.InvalidRecord, "the batch counts %d records and has last offset delta %d; it needs at least one record, and one for each offset",
			b.Count(), b.LastOffsetDelta())
	case b.Control():
		return fault.New(kerr.InvalidRecord, "a producer may not send a control batch")
	case b.ProducerID() >= 0 && b.BaseSequence() < 0:
		return fault.New(kerr.InvalidRecord, "the batch has producer id %d but the negative sequence %d", b.ProducerID(), b.BaseSequence())
	}
	return nil
}

func checkRecords(b Batch, found survey, rules Rules) error {
	switch {
	case b.LogAppendTime():
		return fault.New(kerr.InvalidTimestamp, "a producer may not mark its timestamps as log append time")
	case !rules.LogAppendTime && found.earliest < rules.MinTimestamp:
		return fault.New(kerr.InvalidTimestamp, "timestamp %d is before %d, the earliest that message.timestamp.before.max.ms allows",
			found.earliest, rules.MinTimestamp)
	case !rules.LogAppendTime && found.latest != noTimestamp && found.latest > rules.MaxTimestamp:
		return fault.New(kerr.InvalidTimestamp, "timestamp %d is after %d, the latest that message.timestamp.after.max.ms allows",
			found.latest, rules.MaxTimestamp)
	case rules.RequireKeys && found.keyed < int64(b.Count()):
		return fault.New(kerr.InvalidRecord, "the topic needs a key on every record, and %d of the batch's %d have none",
			int64(b.Count())-found.keyed, b.Count())
	case found.misnumbered:
		return fault.New(kerr.InvalidRecord, "the offset deltas of the batch's records do not count up from 0")
	}
	return nil
}
