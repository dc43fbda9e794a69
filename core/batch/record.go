package batch

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// Record is one record of a batch. Its slices are views, and a null key or value is nil.
//
// Every number in a record is a zigzag varint, and a length of -1 means null:
//
//	length | attributes (1 byte) | timestamp delta | offset delta | body
//	body:    key length | key | value length | value | headers
//	headers: count | count x (name length | name | value length | value)
type Record struct {
	Offset, Timestamp         int64
	Key, Value, Headers, Body []byte
}

// survey is what one pass over a batch's records found.
type survey struct {
	earliest, latest int64 // timestamps; earliest leaves out records that have none
	keyed            int64 // how many records have a key
	misnumbered      bool  // some offset delta is not its record's index
}

// walk checks the framing of data, the uncompressed records of b, and appends them to keep unless that is nil.
// Every produced record passes through its loop, which therefore calls only functions that the compiler inlines.
func walk(b Batch, data []byte, keep *[]Record) (survey, error) {
	found := survey{earliest: math.MaxInt64, latest: noTimestamp}
	count, baseOffset, baseTimestamp, deltaWeight := int64(b.Count()), b.BaseOffset(), b.BaseTimestamp(), int64(1)
	if b.LogAppendTime() {
		baseTimestamp, deltaWeight = b.MaxTimestamp(), 0
	}
	next := 0
	for index := range count {
		length, start := varint(data, next, 32)
		timestampDelta, at := varint(data, start+1, 64)
		offsetDelta, bodyAt := varint(data, at, 32)
		keyLength, keyAt := varint(data, bodyAt, 32)
		valueLength, valueAt := varint(data, skip(keyAt, keyLength), 32)
		headersAt := skip(valueAt, valueLength)
		headers, end := varint(data, headersAt, 32)
		if headers != 0 {
			end = skipHeaders(data, end, headers)
		}
		if end > len(data) || int64(end-start) != length {
			return found, fault.New(kerr.InvalidRecord, "record %d of the batch's %d is cut short or malformed", index+1, count)
		}
		next = end

		timestamp := baseTimestamp + timestampDelta*deltaWeight
		if timestamp != noTimestamp {
			found.earliest, found.latest = min(found.earliest, timestamp), max(found.latest, timestamp)
		}
		if keyLength >= 0 {
			found.keyed++
		}
		if offsetDelta != index {
			found.misnumbered = true
		}
		if keep != nil {
			*keep = append(*keep, Record{})
			record := &(*keep)[len(*keep)-1]
			record.Offset, record.Timestamp = baseOffset+offsetDelta, timestamp
			record.Key, record.Value = view(data, keyAt, keyLength), view(data, valueAt, valueLength)
			record.Headers, record.Body = data[headersAt:end:end], data[bodyAt:end:end]
		}
	}
	if next != len(data) {
		return found, fault.New(kerr.InvalidRecord, "the batch has %d bytes left over after its %d records", len(data)-next, count)
	}
	return found, nil
}

// nowhere is the position after a failed read. It lies past the end of any data, so each later read fails too,
// and one test at the end of a record covers them all.
const nowhere = 1 << 40

// varint reads a number of up to bits bits at a position, and returns the position after it.
// It has to stay small enough to be inlined, which a call for longer numbers would prevent.
func varint(data []byte, at int, bits uint) (value int64, next int) {
	var zigzag uint64
	for shift := uint(0); uint(at) < uint(len(data)) && shift < bits; shift += 7 {
		part := data[at]
		at++
		zigzag |= uint64(part&0x7f) << (shift & 63)
		if part < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, nowhere
}

// skip returns the position after a field, which may be null.
func skip(at int, length int64) int {
	if length < -1 {
		return nowhere
	}
	return at + int(max(length, 0))
}

func skipHeaders(data []byte, at int, count int64) int {
	if count < 0 {
		return nowhere
	}
	for ; count > 0 && at < nowhere; count-- {
		nameLength, nameAt := varint(data, at, 32)
		if nameLength < 0 {
			return nowhere
		}
		valueLength, valueAt := varint(data, skip(nameAt, nameLength), 32)
		at = skip(valueAt, valueLength)
	}
	return at
}

func view(data []byte, at int, length int64) []byte {
	if length < 0 {
		return nil
	}
	end := at + int(length)
	return data[at:end:end]
}
