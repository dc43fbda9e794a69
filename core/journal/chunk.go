package journal

import "hash/crc32"

// Chunk is a run of an entry's bytes.
type Chunk struct {
	Bytes []byte
	// If Summed is set, Sum must be the CRC-32C of Bytes, which the journal then does not read to checksum its frame.
	Summed bool
	Sum    uint32
}

// extend returns the checksum of some bytes followed by the chunk, given that of those bytes.
func (c Chunk) extend(sum uint32) uint32 {
	if !c.Summed {
		return crc32.Update(sum, castagnoli, c.Bytes)
	}
	// A CRC is linear: each byte that follows multiplies what came before by x^8.
	for place, length := 0, len(c.Bytes); length > 0; place, length = place+1, length>>8 {
		sum = multiply(sum, shifts[place][byte(length)])
	}
	return sum ^ c.Sum
}

// one is the polynomial 1. As in hash/crc32, the top bit is the lowest power.
const one = 1 << 31

// shifts[place][digit] is x^(8n), for n = digit * 256^place bytes.
var shifts = func() (table [4][256]uint32) {
	step := uint32(one >> 8)
	for place := range table {
		power := uint32(one)
		for digit := range table[place] {
			table[place][digit], power = power, multiply(power, step)
		}
		step = power
	}
	return table
}()

// multiply returns the product of two polynomials, modulo CRC-32C's own.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ crc32.Castagnoli&-(b&1)
	}
	return product
}
