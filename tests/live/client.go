// Package live changes a topic under a running producer and a running group, and checks key order.
package live

import (
	"context"
	"time"

	"weir/tests/harness/order"
)

const (
	// members is the size of every group. Member 0 is the slow one.
	members = 3
	// slowPause is how long the slow member stops each time.
	slowPause = 10 * time.Millisecond
	// A producer with a backlog sends little at a time, so that its buffer drains slowly.
	smallBatchBytes, smallRequestRecords = 512, 64
	// backlogRoom is how many records such a producer must be able to buffer.
	backlogRoom = 100_000
)

// Client is a stock client library. It is set up only as its jobs say.
type Client struct {
	Name string
	// produce returns once the job's records have ended and all are acknowledged. Any failed record is an error.
	produce func(context.Context, producerJob) error
	// consume runs the whole group in one process until the context ends, which is no error.
	consume func(context.Context, groupJob) error
}

type producerJob struct {
	addr, topic string
	// refresh is how often it asks for metadata.
	refresh time.Duration
	backlog bool
	records <-chan []order.Record
	// acknowledged is told the partition that the client chose for each record.
	acknowledged func(lane int32)
}

// groupJob is for members that commit only what they have handed over.
type groupJob struct {
	addr, topic, group string
	// pulse is how often members commit, send heartbeats and ask for metadata. With 0 they keep all their defaults.
	pulse  time.Duration
	latest bool
	// pauseEvery is how many records the slow member takes between pauses.
	pauseEvery int
	// each is given the records of all members, in the order of handing over.
	each func(partition int32, record order.Record)
}

// handler returns what one member does with a record. It is not for concurrent use.
func (j groupJob) handler(member int) func(partition int32, key, value []byte) {
	handled := 0
	return func(partition int32, key, value []byte) {
		if handled++; member == 0 && handled%j.pauseEvery == 0 {
			time.Sleep(slowPause)
		}
		j.each(partition, order.Record{Key: string(key), Value: string(value)})
	}
}
