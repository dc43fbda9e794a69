package batch

import (
	"encoding/binary"
	"math/bits"
)

// xxHash32 is the checksum of LZ4 frames, with seed 0. The lz4 library does not export its own.
func xxHash32(data []byte) uint32 {
	const prime1, prime2, prime3, prime4, prime5 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	hash := uint32(len(data))
	if len(data) < 16 {
		hash += prime5
	} else {
		// Four variables stay in registers, where an array would not.
		a, b, c, d := uint32((prime1+prime2)%(1<<32)), uint32(prime2), uint32(0), uint32(1<<32-prime1)
		for ; len(data) >= 16; data = data[16:] {
			a = bits.RotateLeft32(a+binary.LittleEndian.Uint32(data[0:4])*prime2, 13) * prime1
			b = bits.RotateLeft32(b+binary.LittleEndian.Uint32(data[4:8])*prime2, 13) * prime1
			c = bits.RotateLeft32(c+binary.LittleEndian.Uint32(data[8:12])*prime2, 13) * prime1
			d = bits.RotateLeft32(d+binary.LittleEndian.Uint32(data[12:16])*prime2, 13) * prime1
		}
		hash += bits.RotateLeft32(a, 1) + bits.RotateLeft32(b, 7) + bits.RotateLeft32(c, 12) + bits.RotateLeft32(d, 18)
	}
	for ; len(data) >= 4; data = data[4:] {
		hash = bits.RotateLeft32(hash+binary.LittleEndian.Uint32(data)*prime3, 17) * prime4
	}
	for _, last := range data {
		hash = bits.RotateLeft32(hash+uint32(last)*prime5, 11) * prime1
	}
	hash = (hash ^ hash>>15) * prime2
	hash = (hash ^ hash>>13) * prime3
	return hash ^ hash>>16
}
