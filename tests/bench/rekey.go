package main

import (
	"encoding/binary"
	"hash/crc32"
)

// murmurFactor is the multiplier of murmur2, the Java client's hash, and murmurInverse undoes it.
const murmurFactor, murmurInverse uint32 = 0x5bd1e995, 0xe59b19bd

// rekey gives every record of an uncompressed frame a key that no record has had. The frame must be stamped afterwards.
func (f *frame) rekey() {
	for i := range f.slots {
		s := &f.slots[i]
		batch := f.bytes[s.position:]
		batch = batch[:batchLengthEnd+binary.BigEndian.Uint32(batch[batchLengthAt:])]
		for records := batch[batchHeaderBytes:]; len(records) > 0; {
			length, at := binary.Varint(records)
			record := records[at+1:] // past the attributes
			for range 3 {            // the timestamp's and the offset's deltas, and the key's length
				_, width := binary.Varint(record)
				record = record[width:]
			}
			nextKey(record[:keyBytes])
			records = records[at+int(length):]
		}
		binary.BigEndian.PutUint32(batch[batchSequenceAt:], 0)
		s.crcAtZero = crc32.Checksum(batch[batchCRCEnd:], castagnoli)
	}
}

// nextKey counts up in the key's first word, which all dealt keys share. It changes the second so that murmur2 is in the
// same state after the two, and the key therefore still belongs on its lane.
func nextKey(key []byte) {
	const seed uint32 = 0x9747b28c
	start := seed ^ uint32(len(key))
	afterFirst := func(word uint32) uint32 { return (start*murmurFactor ^ scramble(word, murmurFactor)) * murmurFactor }
	first, second := binary.LittleEndian.Uint32(key), binary.LittleEndian.Uint32(key[4:])
	state := afterFirst(first) ^ scramble(second, murmurFactor)
	binary.LittleEndian.PutUint32(key, first+1)
	binary.LittleEndian.PutUint32(key[4:], scramble(state^afterFirst(first+1), murmurInverse))
}

// scramble is what murmur2 does to each word. With the inverse factor it is its own inverse.
func scramble(word, factor uint32) uint32 {
	word *= factor
	return (word ^ word>>24) * factor
}
