package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/pierrec/lz4/v4"
)

// LZ4 records are one frame. The library's frame reader copies each block through buffers of its own,
// so the framing is done here. Its numbers are little-endian:
//
//	magic (4) | flags (1) | block size code (1) | [content size (8)] | header checksum (1)
//	any number of: length (4, top bit set if the block is stored as it is) | block | [block checksum (4)]
//	0 (4) | [content checksum (4)]
const (
	lz4Magic = "\x04\x22\x4d\x18"

	lz4Version         = 0x40
	lz4Independent     = 0x20
	lz4BlockChecksums  = 0x10
	lz4ContentSize     = 0x08
	lz4ContentChecksum = 0x04
	lz4Optional        = lz4BlockChecksums | lz4ContentSize | lz4ContentChecksum

	lz4Stored   = 1 << 31
	lz4MaxRatio = 255

	// Frames are written as Java writes them: independent blocks of 64 KiB, with no optional field.
	lz4Header    = lz4Magic + "\x60\x40\x82"
	lz4BlockSize = 64 << 10

	// lz4FastLevel is Kafka's default, at which it does not search for longer matches.
	lz4FastLevel = 9
)

var (
	errLZ4Header   = errors.New("the frame's header is wrong, or its blocks are not independent")
	errLZ4Block    = errors.New("a block is too large or does not match its checksum")
	errLZ4Content  = errors.New("the frame does not match its content checksum")
	errLZ4End      = errors.New("the frame does not end where the batch does")
	lz4Compressors = sync.Pool{New: func() any { return new(lz4.Compressor) }}
)

func compressLZ4(dst, src []byte, level int32) []byte {
	if level == 0 || level == lz4FastLevel {
		compressor := lz4Compressors.Get().(*lz4.Compressor)
		defer lz4Compressors.Put(compressor)
		return appendLZ4Frame(dst, src, compressor.CompressBlock)
	}
	return appendLZ4Frame(dst, src, func(block, into []byte) (int, error) {
		return lz4.CompressBlockHC(block, into, 1<<(level-1), nil, nil) // each level doubles the search
	})
}

func appendLZ4Frame(dst, src []byte, compressBlock func(block, into []byte) (int, error)) []byte {
	dst = append(dst, lz4Header...)
	for block := range slices.Chunk(src, lz4BlockSize) {
		dst = slices.Grow(dst, 4+lz4.CompressBlockBound(len(block)))
		size, err := compressBlock(block, room(dst)[4:])
		must(err)
		if size > 0 && size < len(block) {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(size))[:len(dst)+4+size]
		} else {
			dst = append(binary.LittleEndian.AppendUint32(dst, lz4Stored|uint32(len(block))), block...)
		}
	}
	return binary.LittleEndian.AppendUint32(dst, 0)
}

// lz4Frame is what a frame's header says of the rest.
type lz4Frame struct {
	maxBlockSize, blockChecksumSize, contentChecksumSize int
}

// readLZ4Header accepts what Kafka's Java client can read, and returns the bytes after the header.
func readLZ4Header(src []byte) (frame lz4Frame, rest []byte, err error) {
	if len(src) < len(lz4Header) || !bytes.HasPrefix(src, []byte(lz4Magic)) {
		return frame, nil, errLZ4Header
	}
	flags, sizeCode, checksumAt := src[4], src[5], 6
	if flags&lz4ContentSize != 0 {
		checksumAt += 8
	}
	if flags&^lz4Optional != lz4Version|lz4Independent || sizeCode&^0x30 != 0x40 ||
		checksumAt >= len(src) || src[checksumAt] != byte(xxHash32(src[4:checksumAt])>>8) {
		return frame, nil, errLZ4Header
	}
	frame.maxBlockSize = 256 << (2 * (sizeCode >> 4))
	if flags&lz4BlockChecksums != 0 {
		frame.blockChecksumSize = 4
	}
	if flags&lz4ContentChecksum != 0 {
		frame.contentChecksumSize = 4
	}
	return frame, src[checksumAt+1:], nil
}

// decompressLZ4 verifies the content checksum, which Kafka does not, because other clients refuse a frame with a wrong one.
func decompressLZ4(dst, src []byte, limit int) ([]byte, error) {
	frame, src, err := readLZ4Header(src)
	start := len(dst)
	for err == nil {
		if len(src) < 4 {
			return dst, errCutShort
		}
		length := binary.LittleEndian.Uint32(src)
		size := int(length &^ lz4Stored)
		src = src[4:]
		switch {
		case size == 0 && len(src) != frame.contentChecksumSize:
			return dst, errLZ4End
		case size == 0 && len(src) > 0 && binary.LittleEndian.Uint32(src) != xxHash32(dst[start:]):
			return dst, errLZ4Content
		case size == 0:
			return dst, nil
		case size+frame.blockChecksumSize > len(src):
			return dst, errCutShort
		case size > frame.maxBlockSize,
			frame.blockChecksumSize > 0 && binary.LittleEndian.Uint32(src[size:]) != xxHash32(src[:size]):
			return dst, errLZ4Block
		case length&lz4Stored == 0:
			dst, err = decompressLZ4Block(dst, src[:size], min(frame.maxBlockSize, lz4MaxRatio*size), limit)
		default:
			if dst, err = reserve(dst, size, limit); err == nil {
				dst = append(dst, src[:size]...)
			}
		}
		src = src[size+frame.blockChecksumSize:]
	}
	return dst, err
}

// decompressLZ4Block tries the room that dst has before it asks for more, because a block does not state its size
// and most are far below the bound.
func decompressLZ4Block(dst, block []byte, bound, limit int) ([]byte, error) {
	for {
		free := room(dst)
		size, err := lz4.UncompressBlock(block, free[:min(len(free), bound)])
		if err == nil || len(free) >= bound {
			return dst[:len(dst)+size], err
		}
		if dst, err = enlarge(dst, limit); err != nil {
			return dst, err
		}
	}
}
