package batch

import "encoding/binary"

// Thinner leaves records out of batches. Its zero value is ready. It is not for concurrent use.
type Thinner struct{ records []byte }

// Append appends to dst the batch b with only some of its records, of which there must be at least one. They keep
// their offsets and timestamps, and the batch its codec, its producer and the offsets that it takes up.
func (t *Thinner) Append(dst []byte, b Batch, kept []Record) []byte {
	var space [HeaderSize]byte
	header := Batch(space[:copy(space[:], b)])
	records, newest := t.records, int64(noTimestamp)
	baseOffset, baseTimestamp := b.BaseOffset(), kept[0].Timestamp
	for i := range kept {
		r := &kept[i]
		newest = max(newest, r.Timestamp)
		records = appendRecord(records, r.Timestamp-baseTimestamp, r.Offset-baseOffset, r.Body)
	}
	header.putInt64(baseTimestampAt, baseTimestamp)
	header.putInt64(maxTimestampAt, newest)
	header.putInt32(countAt, int32(len(kept)))
	t.records = recycle(records)
	return appendCompressed(dst, header, records, Compression{Codec: b.Codec()})
}

func appendRecord(dst []byte, timestampDelta, offsetDelta int64, body []byte) []byte {
	dst = binary.AppendVarint(dst, int64(1+varintSize(timestampDelta)+varintSize(offsetDelta)+len(body)))
	dst = append(dst, 0) // a record's attributes are unused
	dst = binary.AppendVarint(dst, timestampDelta)
	dst = binary.AppendVarint(dst, offsetDelta)
	return append(dst, body...)
}
