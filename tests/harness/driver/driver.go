// Package driver gives every Kafka client one shape, so that a scenario is
// written once and run with each. A driver leaves its client on the default
// settings, but for what a job names.
package driver

import (
	"context"

	"weir/tests/harness/order"
)

// What a client reports as the offset of a record that has none on its lane.
const (
	// MinusOne is for clients that know -1 to mean "no offset".
	MinusOne int64 = -1
	// FarNegative is for clients that count up from whatever they are told.
	FarNegative int64 = -1 << 62
)

// Codecs are the compression codecs by their number in a batch's attributes.
var Codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

// Driver runs one client. Each call starts the client afresh and stops it.
type Driver struct {
	Name string
	// Produce returns once every record is acknowledged.
	Produce func(context.Context, ProduceJob) error
	// Acknowledgements is Produce that also returns what the application is told.
	Acknowledgements func(context.Context, ProduceJob) ([]Placed, error)
	// Lacks names the Codecs that the client cannot write.
	Lacks []string
	// NoOffset is MinusOne or FarNegative.
	NoOffset int64
	// Consume reads as a member of a group, commits what it read, and leaves.
	Consume func(context.Context, ConsumeJob) error
	// Partitions looks the topic up in the list of all topics: 0 if it is not there.
	Partitions func(context.Context, Topic) (int, error)
	// Admin is nil for a client that cannot change topics.
	Admin Admin
	// Terse is set if Admin's errors name the broker's error code in place of its message.
	Terse bool
}

// Topic names a topic on a broker.
type Topic struct {
	Addr, Name string
}

// ProduceJob is a list of records to send, in order.
type ProduceJob struct {
	Topic   Topic
	Records []order.Record
	Codec   string // one of Codecs; empty for the client's default
}

// ConsumeJob says what to read.
type ConsumeJob struct {
	Topic  Topic
	Group  string
	Latest bool         // where to start without a commit: at the end, not the beginning
	Count  int          // stop after so many records; 0 reads until the context ends
	Each   func(Placed) // called for each record, one at a time
}

// Placed is a record with its place, as far as the client tells of them.
type Placed struct {
	order.Record
	Partition int32
	Offset    int64
}

// Admin manages topics. An error holds the broker's message.
type Admin interface {
	Create(ctx context.Context, topic Topic, partitions int32) error
	Grow(ctx context.Context, topic Topic, partitions int32) error
	Set(ctx context.Context, topic Topic, setting, value string) error
	Get(ctx context.Context, topic Topic, setting string) (string, error)
	Delete(ctx context.Context, topic Topic) error
}

// Quietly makes a Produce function of an Acknowledgements function.
func Quietly(produce func(context.Context, ProduceJob) ([]Placed, error)) func(context.Context, ProduceJob) error {
	return func(ctx context.Context, job ProduceJob) error {
		_, err := produce(ctx, job)
		return err
	}
}
