package sdk

import "unsafe"

// The answers of these functions never change: a change would move keys.

// Hash returns the 64-bit FNV-1a hash of data.
func Hash(data []byte) uint64 { return hashText(text(data)) }

// text sees data as a string, without copying it.
func text(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// hashText takes eight bytes a turn. In Go's WebAssembly each turn of a loop goes through a jump table, and pays fuel.
func hashText(data string) uint64 {
	const prime = 1099511628211
	hash := uint64(14695981039346656037)
	for ; len(data) >= 8; data = data[8:] {
		hash = ((hash^uint64(data[0]))*prime ^ uint64(data[1])) * prime
		hash = ((hash^uint64(data[2]))*prime ^ uint64(data[3])) * prime
		hash = ((hash^uint64(data[4]))*prime ^ uint64(data[5])) * prime
		hash = ((hash^uint64(data[6]))*prime ^ uint64(data[7])) * prime
	}
	for i := range len(data) {
		hash = (hash ^ uint64(data[i])) * prime
	}
	return hash
}

// Jump is Lamping and Veach's jump consistent hash. It spreads hashes evenly over the buckets, and when buckets are
// added it moves only the hashes that go to those.
func Jump(hash uint64, buckets int) int {
	bucket := int64(-1)
	for next := int64(0); next < int64(buckets); {
		bucket = next
		hash = hash*2862933555777941757 + 1
		next = int64(float64(bucket+1) * (float64(1<<31) / float64(int64(hash>>33)+1)))
	}
	return int(bucket)
}

// Murmur2 returns the 32-bit MurmurHash2 of data, with the seed that Kafka's Java client uses.
func Murmur2(data []byte) uint32 {
	const seed, multiplier = 0x9747b28c, 0x5bd1e995
	hash := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := (uint32(data[0]) | uint32(data[1])<<8 | uint32(data[2])<<16 | uint32(data[3])<<24) * multiplier
		hash = hash*multiplier ^ (word^word>>24)*multiplier
	}
	if len(data) > 0 {
		for i, b := range data {
			hash ^= uint32(b) << (8 * i)
		}
		hash *= multiplier
	}
	hash = (hash ^ hash>>13) * multiplier
	return hash ^ hash>>15
}

// JavaPartition returns the partition that Kafka's Java client picks for a record key.
func JavaPartition(key []byte, partitions int) int {
	return int(Murmur2(key) & 0x7fffffff % uint32(partitions))
}
