package raw

import (
	"encoding/binary"
	"hash/crc32"
)

// These are positions in the header of a record batch.
const checksumAt, attributesAt, sequenceAt = 17, 21, 53

// Sealed gives a changed batch its right checksum, in place.
func Sealed(batch []byte) []byte {
	binary.BigEndian.PutUint32(batch[checksumAt:], crc32.Checksum(batch[attributesAt:], crc32.MakeTable(crc32.Castagnoli)))
	return batch
}

// Numbered gives a batch its first sequence number, in place.
func Numbered(batch []byte, sequence int32) []byte {
	binary.BigEndian.PutUint32(batch[sequenceAt:], uint32(sequence))
	return Sealed(batch)
}
