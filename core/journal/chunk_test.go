package journal

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"
)

func TestAKnownSumGivesTheChecksumThatReadingWould(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random, bytes := rand.New(source), make([]byte, 1<<25)
	_, _ = source.Read(bytes) // it never fails
	lengths := []int{0, 1, 255, 256, 257, 1<<16 - 1, 1 << 16, 1<<24 - 1, 1 << 24, 1 << 25}
	for range 200 {
		lengths = append(lengths, random.IntN(2<<random.IntN(25)))
	}
	for _, length := range lengths {
		chunk := Chunk{Bytes: bytes[:length], Summed: true, Sum: crc32.Checksum(bytes[:length], castagnoli)}
		for _, before := range []uint32{0, random.Uint32()} {
			if got, want := chunk.extend(before), crc32.Update(before, castagnoli, chunk.Bytes); got != want {
				t.Fatalf("%d bytes after a checksum of %08x give %08x, not %08x", length, before, got, want)
			}
		}
	}
}
