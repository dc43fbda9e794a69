package batch

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

// Snappy records are either one raw block, or blocks in the framing of Java's xerial library, which is big-endian:
//
//	"\x82SNAPPY\x00" | version (4) | oldest compatible version (4) | any number of: length (4) | raw block
const (
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeaderSize = 16

	// snappyMaxRatio follows from the densest element, which copies 64 bytes and takes 3.
	snappyMaxRatio = 22
)

// compressSnappy writes one raw block. Every client reads that, because librdkafka writes it.
func compressSnappy(dst, src []byte, _ int32) []byte {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(s2.EncodeSnappy(room(dst), src))]
}

func decompressSnappy(dst, src []byte, limit int) ([]byte, error) {
	if len(src) < xerialHeaderSize || !bytes.HasPrefix(src, []byte(xerialMagic)) {
		return decompressSnappyBlock(dst, src, limit)
	}
	for src = src[xerialHeaderSize:]; len(src) > 0; {
		if len(src) < 4 {
			return dst, errCutShort
		}
		end := 4 + int(binary.BigEndian.Uint32(src))
		if end > len(src) {
			return dst, errCutShort
		}
		var err error
		if dst, err = decompressSnappyBlock(dst, src[4:end], limit); err != nil {
			return dst, err
		}
		src = src[end:]
	}
	return dst, nil
}

func decompressSnappyBlock(dst, block []byte, limit int) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return dst, err
	}
	if size > snappyMaxRatio*len(block) {
		return dst, errCutShort
	}
	if dst, err = reserve(dst, size, limit); err != nil {
		return dst, err
	}
	decoded, err := snappy.DecodeStrict(room(dst), block) // the faster s2.Decode takes blocks that no consumer could read
	return dst[:len(dst)+len(decoded)], err
}
