package sdk

// The answers of these functions never change: a change would move keys.

// Hash returns the 64-bit FNV-1a hash of data.
func Hash(data []byte) uint64 {
	hash := uint64(14695981039346656037)
	for _, b := range data {
		hash = (hash ^ uint64(b)) * 1099511628211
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
