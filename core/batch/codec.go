package batch

import (
	"errors"
	"fmt"
)

// Codec is a way to compress a batch's records.
type Codec int8

// The codecs, with Kafka's numbers.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// codecs holds each codec's functions, which append to dst and may be called concurrently.
// decompress never lets dst pass limit, and returns dst even with an error.
var codecs = [...]struct {
	name       string
	compress   func(dst, src []byte, level int32) []byte
	decompress func(dst, src []byte, limit int) ([]byte, error)
}{
	None:   {name: "none"},
	Gzip:   {"gzip", compressGzip, decompressGzip},
	Snappy: {"snappy", compressSnappy, decompressSnappy},
	LZ4:    {"lz4", compressLZ4, decompressLZ4},
	Zstd:   {"zstd", compressZstd, decompressZstd},
}

// String returns Kafka's name for the codec.
func (c Codec) String() string {
	if c < None || c > Zstd {
		return fmt.Sprintf("unknown codec %d", int8(c))
	}
	return codecs[c].name
}

var (
	errTooLarge = errors.New("too large once decompressed")
	errCutShort = errors.New("they are cut short")
)

// reserve returns dst with room for size more bytes, or errTooLarge.
// It grows by doubling, and leaves the old array as it is for the records that point into it.
func reserve(dst []byte, size, limit int) ([]byte, error) {
	if size <= cap(dst)-len(dst) {
		return dst, nil
	}
	if size > limit-len(dst) {
		return dst, errTooLarge
	}
	const smallest = 4 << 10
	grown := make([]byte, len(dst), min(max(len(dst)+size, 2*cap(dst), smallest), limit))
	copy(grown, dst)
	return grown, nil
}

// enlarge gives dst more room than it has, for a decoder that ran out and cannot say how much it needs.
func enlarge(dst []byte, limit int) ([]byte, error) { return reserve(dst, len(room(dst))+1, limit) }

// room returns the free capacity of dst.
func room(dst []byte) []byte { return dst[len(dst):cap(dst)] }

// must is for a compressor's errors: writing to memory that is large enough, it has no cause to fail.
func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("batch: a codec failed: %v", err))
	}
}
