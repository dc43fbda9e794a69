package batch

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// zstdMaxRatio follows from the densest block, which repeats a byte for 128 KiB and takes 4.
const zstdMaxRatio = 32 << 10

// The encoder and the decoder each keep their own pool of state, for as many callers as there are processors.
var (
	zstdEncoders = [...]func() *zstd.Encoder{
		zstd.SpeedFastest: zstdEncoder(zstd.SpeedFastest), zstd.SpeedDefault: zstdEncoder(zstd.SpeedDefault),
		zstd.SpeedBetterCompression: zstdEncoder(zstd.SpeedBetterCompression), zstd.SpeedBestCompression: zstdEncoder(zstd.SpeedBestCompression),
	}
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		must(err)
		return decoder
	})
)

func zstdEncoder(level zstd.EncoderLevel) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		// The batch's checksum makes a second one needless, and a small window keeps the encoder small.
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		must(err)
		return encoder
	})
}

func compressZstd(dst, src []byte, level int32) []byte {
	return zstdEncoders[zstd.EncoderLevelFromZstd(int(level))]().EncodeAll(src, dst)
}

func decompressZstd(dst, src []byte, limit int) ([]byte, error) {
	var header zstd.Header
	if err := header.Decode(src); err != nil {
		return dst, err
	}
	if header.HasFCS && header.FrameContentSize > uint64(limit-len(dst)) {
		return dst, errTooLarge
	}
	for {
		decoded, err := zstdDecoder().DecodeAll(src, room(dst)[:0])
		if err == nil {
			return append(dst, decoded...), nil // as a rule the bytes are in place already, and nothing moves
		}
		if !errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(room(dst)) >= zstdMaxRatio*len(src) {
			return dst, err
		}
		if dst, err = enlarge(dst, limit); err != nil {
			return dst, err
		}
	}
}
