package batch

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// Compression is a codec and how hard it tries.
type Compression struct {
	Codec Codec
	// Level is on the scale of Kafka's compression.*.level. 0 is the codec's quickest usual setting.
	Level int32
}

// Recompress appends to dst a checked batch with its records in another codec, and all else as it was.
func (r *Reader) Recompress(dst []byte, b Batch, to Compression) ([]byte, error) {
	records := []byte(b[HeaderSize:])
	if from := b.Codec(); from != None {
		start := len(r.space)
		space, err := codecs[from].decompress(r.space, records, r.Limit())
		if r.space, records = space[:start], space[start:]; err != nil {
			return dst, r.TooLarge() // a checked batch has no other way to fail
		}
	}
	return appendCompressed(dst, b, records, to), nil
}

// appendCompressed appends a sealed batch that is made of a header and uncompressed records.
func appendCompressed(dst []byte, header Batch, records []byte, to Compression) []byte {
	start := len(dst)
	if dst = append(dst, header[:HeaderSize]...); to.Codec == None {
		dst = append(dst, records...)
	} else {
		dst = codecs[to.Codec].compress(dst, records, to.Level)
	}
	built := Batch(dst[start:])
	built[flagsAt] = built[flagsAt]&^codecMask | byte(to.Codec)
	built.seal()
	return dst
}

// checkRecordSizes refuses well-formed, decompressed records if one is larger than limit.
func checkRecordSizes(records []byte, limit int) error {
	for at := 0; len(records)-at > limit; {
		zigzag, start := varint(records, at, past32Bits)
		length := int(signed(zigzag))
		if length > limit {
			return fault.New(kerr.InvalidRecord, "a record decompresses to %d bytes, and the topic's max.decompressed.message.bytes is %d", length, limit)
		}
		at = start + length
	}
	return nil
}
