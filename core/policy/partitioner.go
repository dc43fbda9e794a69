package policy

// NoHome is the home of a key that has none.
const NoHome int32 = -1

// Partitioner decides where keys go. An error refuses the batch, and names the plugin.
type Partitioner interface {
	// Keys sets keys[i] to the order key of records[i], or to nil if it has none. It is called only if the module
	// derives keys. The caller owns the bytes that it returns.
	Keys(records []Record, keys [][]byte) error
	// Place fills p.Answers with partitions below p.Partitions.
	Place(p *Placement) error
	// Close frees the instances behind the policy.
	Close()
}

// Record is what a partitioner may derive an order key from. A null key or value is nil.
type Record struct {
	Key, Value []byte
	// Headers are as in a Kafka v2 record: a varint count, then each name and value behind its varint length.
	Headers []byte
}

// Placement asks where a run of order keys goes. Its three slices have one length.
type Placement struct {
	// Partitions is the active count of this generation, and Previous that of the one before.
	Partitions, Previous int32
	Keys                 [][]byte
	Homes                []int32
	Answers              []int32
}
