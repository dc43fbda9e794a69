package main

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// crowdPerConnection is how much of -crowd stands for one waiting consumer, or one committing group.
const crowdPerConnection = 10

var partitionsPerCPUSecond = unit{"partitions per broker CPU-s", false, perCPUSecond.score, formatThousands}

// shapeWorkloads vary what the goals hold fixed. Weir should be at least level with Kafka in each.
func shapeWorkloads() (all []workload) {
	add := func(name string, a activity, s shape, topic map[string]settings) *workload {
		all = append(all, newWorkload(name, a, s, topic, perCPUSecond, 1))
		return &all[len(all)-1]
	}
	add("tiny-records", producing, keyedShape.overriddenBy(shape{ValueBytes: 10}), unsyncedTopic)
	add("huge-records", producing, shapeOf(4, 4, 4, 1, 1, 1_000_000, "none"), unsyncedTopic)
	for _, codec := range []string{"gzip", "snappy", "zstd"} { // lz4 is among the goals
		add(codec, producing, keyedShape.overriddenBy(shape{Codec: codec}), unsyncedTopic)
	}
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		add("routed-"+codec, producing, keyedShape.overriddenBy(shape{Codec: codec}), routedTopic)
	}
	add("routed-new-keys", producing, keyedShape, routedTopic).newKeys = true
	add("tls-produce", producing, keyedShape, unsyncedTopic).overTLS = true
	add("tls-fetch", fetching, keyedShape, unsyncedTopic).overTLS = true
	add("idle-connections", producing, singleShape, unsyncedTopic).besideIdle = true
	all = append(all, newErrand("many-groups", prepareManyGroups, shapeOf(4, 1, 1, 1, 1, 100, "none"), requestRate))
	waiting := add("waiting-consumers", onErrand, shapeOf(1, 1, 1, 1, 1, 100, "none"), unsyncedTopic)
	waiting.prepare, waiting.leavesKafkaBusy = prepareWaiters, true
	return inGroup(shapesGroup, append(all,
		// This one must run last: it leaves its partitions on Kafka, which would take long to delete them.
		newErrand("metadata", prepareMetadata, shapeOf(1, 1, 1, 1, 1, 100, "none"), partitionsPerCPUSecond),
	)...)
}

func prepareManyGroups(t *trial) (errand, error) {
	t.shape.Connections = divideUp(t.bench.crowd, crowdPerConnection)
	t.remark = fmt.Sprintf("%d groups", t.shape.Connections)
	return prepareCommits(t)
}

// connectIdle opens a connection that the broker has served once, and so has accepted and set up.
func (t *trial) connectIdle() (*connection, error) {
	c, err := t.connect()
	if err != nil {
		return nil, err
	}
	// Thousands that were closed gently would leave the next trial short of ports.
	if err := c.Conn.(*net.TCPConn).SetLinger(0); err != nil {
		return nil, err
	}
	_, err = call[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}})
	return c, err
}

// openIdleCrowd opens connections that stay silent, and remarks on the broker's memory.
func (t *trial) openIdleCrowd() error {
	before, err := residentBytes(t.broker.PID())
	for i := 0; i < t.bench.crowd && err == nil; i++ {
		var c *connection
		if c, err = t.connectIdle(); err == nil {
			c.reader = nil // the generator's collector has no need of its buffer
		}
	}
	if err != nil {
		return fmt.Errorf("opening %d idle connections: %w", t.bench.crowd, err)
	}
	after, err := residentBytes(t.broker.PID())
	t.remark = fmt.Sprintf("%d connections took it from %s to %s", t.bench.crowd, residentMemory.format(before), residentMemory.format(after))
	return err
}

// prepareWaiters has many consumers wait at the end of one partition. It counts a record for each that gets it.
func prepareWaiters(t *trial) (errand, error) {
	waiters := make([]*connection, divideUp(t.bench.crowd, crowdPerConnection))
	t.remark = fmt.Sprintf("%d consumers", len(waiters))
	err := t.replaceProducers(t.requests)
	for i := 0; i < len(waiters) && err == nil; i++ {
		waiters[i], err = t.connectIdle()
	}
	return func(end time.Time) (sample, error) {
		s, err := repeat(1, end, func(int) error { return t.wake(waiters) })
		s.Records *= int64(len(waiters))
		return s, err
	}, err
}

// wake parks a Fetch on each connection, produces one batch, and checks that all get it.
func (t *trial) wake(waiters []*connection) error {
	const untilParked = 10 * time.Millisecond
	p := t.producers[0]
	lane := p.frames[p.next].slots[0].lane
	request := fetchRequest(t.topic, positions{lane: int64(p.sequences[lane])}, 30*time.Second)
	for _, c := range waiters {
		if err := c.send(request); err != nil {
			return err
		}
	}
	if err := errors.Join(awaitIdleFor(untilParked, t.broker), p.produceOne()); err != nil {
		return err
	}
	for _, c := range waiters {
		if err := p.expectDelivery(c, request, lane); err != nil {
			return err
		}
	}
	return nil
}

// prepareMetadata asks for all topics of a crowded broker, and counts the partitions described.
func prepareMetadata(t *trial) (errand, error) {
	partitions := t.bench.crowdOf(t.broker.name)
	t.remark = fmt.Sprintf("%d partitions", partitions)
	if !t.broker.crowded {
		for _, topic := range t.bench.freshTopics(partitions) {
			if err := topic.create(t.control, nil); err != nil {
				return nil, err
			}
		}
		t.broker.crowded = true
	}
	request := &kmsg.MetadataRequest{Version: 12}
	response, err := call[*kmsg.MetadataResponse](t.control, request)
	if err != nil {
		return nil, err
	}
	described, replyBytes := 0, len(t.control.reply)
	for _, topic := range response.Topics {
		described, err = described+len(topic.Partitions), errors.Join(err, refusal(topic.ErrorCode, nil))
	}
	if err == nil && described < partitions {
		err = fmt.Errorf("the broker describes %d partitions of %d", described, partitions)
	}
	// Decoding every reply would leave the broker idle for most of the run.
	ask := func(int) error {
		if err := t.control.send(request); err != nil {
			return err
		}
		if _, err := t.control.readReply(); err != nil || len(t.control.reply) == replyBytes {
			return err
		}
		return fmt.Errorf("a Metadata reply has %d bytes, and the first had %d", len(t.control.reply), replyBytes)
	}
	return func(end time.Time) (sample, error) {
		s, err := repeat(1, end, ask)
		s.Records *= int64(described)
		return s, err
	}, err
}
