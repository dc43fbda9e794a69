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
func walk(b Batch, data []byte, keep *[]Record) (survey, error) {
	found := survey{earliest: math.MaxInt64, latest: noTimestamp}
	count, baseOffset, baseTimestamp, deltaWeight := int64(b.Count()), b.BaseOffset(), b.BaseTimestamp(), int64(1)
	if b.LogAppendTime() {
		baseTimestamp, deltaWeight = b.MaxTimestamp(), 0
	}
	var r layout
	for index := range count {
		if !r.readNext(data) {
			return found, fault.New(kerr.InvalidRecord, "record %d of the batch's %d is cut short or malformed", index+1, count)
		}
		timestamp := baseTimestamp + signed(r.timestampDelta)*deltaWeight
		if timestamp != noTimestamp {
			found.earliest, found.latest = min(found.earliest, timestamp), max(found.latest, timestamp)
		}
		if r.keyLength != null {
			found.keyed++
		}
		if r.offsetDelta != uint64(2*index) {
			found.misnumbered = true
		}
		if keep != nil {
			*keep = append(*keep, Record{})
			record := &(*keep)[len(*keep)-1]
			record.Offset, record.Timestamp = baseOffset+signed(r.offsetDelta), timestamp
			record.Key, record.Value = view(data, r.keyAt, r.keyLength), view(data, r.valueAt, r.valueLength)
			record.Headers, record.Body = data[r.headersAt:r.end:r.end], data[r.bodyAt:r.end:r.end]
		}
	}
	if r.end != len(data) {
		return found, fault.New(kerr.InvalidRecord, "the batch has %d bytes left over after its %d records", len(data)-r.end, count)
	}
	return found, nil
}

// layout is where one record's parts lie, and its numbers, still in zigzag form.
type layout struct {
	timestampDelta, offsetDelta, keyLength, valueLength uint64
	bodyAt, keyAt, valueAt, headersAt, end              int
}

// null is the length -1 in zigzag form.
const null = 1

// readNext moves on to the record after r, and reports whether it is well formed. Every produced record comes through
// here. Apart from walk's loop, it has few enough values to keep them all in registers.
func (r *layout) readNext(data []byte) bool {
	length, at := varint(data, r.end, past32Bits)
	// The end follows from the length alone, so the processor need not finish this record to start on the next.
	r.end = at + int(length>>1)
	if length&1 != 0 {
		return false
	}
	r.timestampDelta, at = varint(data, at+1, past64Bits)
	r.offsetDelta, at = varint(data, at, past32Bits)
	r.bodyAt = at
	length, at = varint(data, at, past32Bits)
	r.keyLength, r.keyAt = length, at
	length, at = varint(data, skip(at, length), past32Bits)
	r.valueLength, r.valueAt = length, at
	at = skip(at, length)
	r.headersAt = at
	headers, at := varint(data, at, past32Bits)
	if headers != 0 {
		at = skipHeaders(data, at, signed(headers))
	}
	return at == r.end && at <= len(data)
}

// nowhere is the position after a failed read. It lies past the end of any data, so each later read fails too,
// and one test at the end of a record covers them all.
const nowhere = 1 << 40

// The weight that a varint's byte would have if it came after the last one allowed: the fifth, or the tenth.
const past32Bits, past64Bits = 1 << 35, 1 << 70 & math.MaxUint64

// varint reads a number at a position, and returns the position after it.
// It has to stay small enough to be inlined, which a call for longer numbers would prevent.
func varint(data []byte, at int, past uint64) (zigzag uint64, next int) {
	if uint(at) < uint(len(data)) && data[at] < 0x80 {
		return uint64(data[at]), at + 1
	}
	for weight := uint64(1); uint(at) < uint(len(data)) && weight != past; weight <<= 7 {
		part := uint64(data[at])
		at++
		if part < 0x80 {
			return zigzag + part*weight, at
		}
		zigzag += (part - 0x80) * weight
	}
	return 0, nowhere
}

func signed(zigzag uint64) int64 { return int64(zigzag>>1) ^ -int64(zigzag&1) }

// skip returns the position after a field, which may be null.
func skip(at int, length uint64) int {
	if length&1 != 0 && length != null {
		return nowhere
	}
	return at + int(length>>1)
}

func skipHeaders(data []byte, at int, count int64) int {
	if count < 0 {
		return nowhere
	}
	for ; count > 0 && at < nowhere; count-- {
		nameLength, nameAt := varint(data, at, past32Bits)
		if nameLength == null {
			return nowhere
		}
		valueLength, valueAt := varint(data, skip(nameAt, nameLength), past32Bits)
		at = skip(valueAt, valueLength)
	}
	return at
}

func view(data []byte, at int, length uint64) []byte {
	if length == null {
		return nil
	}
	end := at + int(length>>1)
	return data[at:end:end]
}
