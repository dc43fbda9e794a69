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
		lanes := [4]uint32{(prime1 + prime2) % (1 << 32), prime2, 0, 1<<32 - prime1}
		for ; len(data) >= 16; data = data[16:] {
			for i, lane := range lanes {
				lanes[i] = bits.RotateLeft32(lane+binary.LittleEndian.Uint32(data[4*i:])*prime2, 13) * prime1
			}
		}
		for i, turn := range [4]int{1, 7, 12, 18} {
			hash += bits.RotateLeft32(lanes[i], turn)
		}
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
