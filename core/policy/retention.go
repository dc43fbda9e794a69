package policy

import "slices"

// Retention decides what a partition may forget. On an error nothing is deleted.
type Retention interface {
	Retain(p *Partition) (RetentionPlan, error)
	// Close frees the instances behind the policy.
	Close()
}

// Partition is what a retention policy is told. Times are Unix milliseconds.
type Partition struct {
	Now int64
	// Start is the log start offset, and End the offset after the last record that all consumers can read: it
	// stops at an open transaction.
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

// BytesFrom returns the size of the records from an offset on. It takes the records of a segment to be of one size,
// since the exact answer lies on the disk.
func (p *Partition) BytesFrom(offset int64) (bytes int64) {
	for _, segment := range p.Segments {
		switch {
		case offset <= segment.Base:
			bytes += segment.Bytes
		case offset < segment.End:
			bytes += int64(float64(segment.Bytes) * float64(segment.End-offset) / float64(segment.End-segment.Base))
		}
	}
	return bytes
}

// Effect is what a retention policy's answer does to one partition.
type Effect struct {
	// The log start offset moves From one offset To another. It never falls, nor passes what consumers can read.
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Unread counts the deleted offsets that some group has not committed past.
	Unread int64 `json:"unread"`
	// Bytes are deleted, and KeptBytes stay.
	Bytes     int64 `json:"bytes"`
	KeptBytes int64 `json:"kept_bytes"`
	// CapBytes is 0 for no cap. Full is set if the partition refuses producers.
	CapBytes int64 `json:"cap_bytes,omitempty"`
	Full     bool  `json:"full,omitempty"`
}

// EffectOf clamps an answer to what is safe.
func (p *Partition) EffectOf(plan RetentionPlan) Effect {
	e := Effect{From: p.Start, To: max(min(plan.Start, p.End), p.Start), CapBytes: max(plan.CapBytes, 0)}
	e.KeptBytes = p.BytesFrom(e.To)
	e.Bytes = p.BytesFrom(e.From) - e.KeptBytes
	if len(p.Committed) > 0 {
		e.Unread = max(e.To-max(slices.Min(p.Committed), e.From), 0)
	}
	// Records that are spared only until they are committed must not get producers refused.
	e.Full = e.CapBytes > 0 && p.BytesFrom(max(plan.Start, e.To)) >= e.CapBytes
	return e
}

// RetentionPlan is a retention policy's answer.
type RetentionPlan struct {
	// Start is the new log start offset. The core clamps it to what is safe.
	Start int64
	// CapBytes, if above 0, is the size at which the partition refuses producers.
	CapBytes int64
}
