package sdk

import "weir/sdk/abi"

// Retention decides what a partition may forget. If it panics or runs out of fuel, nothing is deleted.
type Retention struct {
	// Retain is called for each partition from time to time.
	Retain func(p Partition) RetentionPlan
}

func (r Retention) describe(d *Description) string {
	d.Kind = abi.KindRetention
	if r.Retain == nil {
		return "Retain"
	}
	return ""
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
	// Start is the new log start offset. The broker clamps it to what is safe.
	Start int64
	// CapBytes, if above 0, is the size at which the partition refuses producers.
	CapBytes int64
}
