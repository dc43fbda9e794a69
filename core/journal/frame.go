package journal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A journal file is a run of frames, each starting on a multiple of 8 bytes. Numbers are big-endian.
//
//	position  8  where this frame starts, so that the leftovers in a reused file are not taken for frames
//	synced    8  a position up to which everything was known to be on disk when this frame was written
//	length    4  of the entries; 0 seals the file, and the journal goes on in the next
//	checksum  4  CRC-32C of the above and the entries, seeded with the salt so that no record can pose as a frame
//	entries      each: length (4, counting the owner), owner (1), body
const (
	frameHeaderSize = 24
	frameAlignment  = 8
	// EntryHeaderSize is the room that PutEntryHeader needs in front of an entry's body.
	EntryHeaderSize = 5
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Position is a place in the journal: a file's number in the high half, and a byte offset in the low.
type Position uint64

func positionAt(number uint32, offset int64) Position {
	return Position(number)<<32 | Position(offset)
}

func (p Position) file() uint32  { return uint32(p >> 32) }
func (p Position) offset() int64 { return int64(uint32(p)) }

// Owner says which part an entry belongs to.
type Owner byte

// noOwner marks an entry that is there only so that its frame is no seal.
const noOwner Owner = 0

// PutEntryHeader fills the first EntryHeaderSize bytes of an entry.
func PutEntryHeader(entry []byte, owner Owner, bodySize int) {
	binary.BigEndian.PutUint32(entry, uint32(bodySize+1))
	entry[4] = byte(owner)
}

func fileName(number uint32) string { return fmt.Sprintf("%s/%010d.journal", Dir, number) }

func frameSize(entriesSize int) int64 {
	return int64(frameHeaderSize+entriesSize+frameAlignment-1) &^ (frameAlignment - 1)
}

func putFrameHeader(header []byte, salt uint32, at, synced Position, entries []Chunk) (size int64) {
	length := 0
	for _, chunk := range entries {
		length += len(chunk.Bytes)
	}
	binary.BigEndian.PutUint64(header, uint64(at))
	binary.BigEndian.PutUint64(header[8:], uint64(synced))
	binary.BigEndian.PutUint32(header[16:], uint32(length))
	sum := crc32.Update(salt, castagnoli, header[:20])
	for _, chunk := range entries {
		sum = chunk.extend(sum)
	}
	binary.BigEndian.PutUint32(header[20:], sum)
	return frameSize(length)
}

type frame struct {
	synced, end Position
	entries     []byte
}

// frameAt returns the frame that starts at a position of a file's contents, if a whole one does.
func frameAt(contents []byte, salt uint32, at Position) (frame, bool) {
	if at.offset()+frameHeaderSize > int64(len(contents)) {
		return frame{}, false
	}
	rest := contents[at.offset():]
	if Position(binary.BigEndian.Uint64(rest)) != at {
		return frame{}, false
	}
	length := int(binary.BigEndian.Uint32(rest[16:]))
	if length > len(rest)-frameHeaderSize {
		return frame{}, false
	}
	entries := rest[frameHeaderSize : frameHeaderSize+length]
	if crc32.Update(crc32.Update(salt, castagnoli, rest[:20]), castagnoli, entries) != binary.BigEndian.Uint32(rest[20:]) {
		return frame{}, false
	}
	synced := Position(binary.BigEndian.Uint64(rest[8:]))
	return frame{synced: synced, end: at + Position(frameSize(length)), entries: entries}, true
}
