package policy

// Retention decides what a partition may forget. On an error nothing is deleted.
type Retention interface {
	Retain(p *Partition) (RetentionPlan, error)
	// Close frees the instances behind the policy.
	Close()
}

// Partition is what a retention policy is told. Times are Unix milliseconds.
type Partition struct {
	Now int64
	// Start is the log start offset, and End the offset after the last record that consumers can read.
	Start, End int64
	// Segments run from oldest to newest.
	Segments []Segment
	// Committed has one offset for each group that reads the topic: -1 if it has committed none here.
	Committed []int64
	// RetentionMillis and RetentionBytes are the topic's retention.ms and retention.bytes: -1 for no limit.
	RetentionMillis, RetentionBytes int64
	FreeDiskBytes, TotalDiskBytes   int64
}

// Segment holds the offsets from Base up to, but not including, End.
type Segment struct {
	Base, End int64
	Bytes     int64
	// Created is when its first record was appended, and Newest the largest timestamp of its records.
	Created, Newest int64
}

// RetentionPlan is a retention policy's answer.
type RetentionPlan struct {
	// Start is the new log start offset. The core clamps it to what is safe.
	Start int64
	// CapBytes, if above 0, is the size at which the partition refuses producers.
	CapBytes int64
}
