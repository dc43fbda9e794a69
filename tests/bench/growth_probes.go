package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/journal"
	"weir/tests/harness/proc"
)

// probeRequests is how many requests of one kind are timed together.
const probeRequests = 1000

// probe is a small request, which should cost the same whatever else the broker holds.
type probe struct {
	name string
	send func(*prober) error
}

// Each Fetch reads one of the batches that the Produces before it stored.
var probes = []probe{
	{"Produce", func(p *prober) error { return p.producer.produceOne() }},
	{"Fetch", (*prober).fetchNext},
	{"Commit", func(p *prober) error { return commitNext(p.control, p.commit) }},
	{"Heartbeat", (*prober).heartbeat},
	{"Metadata", (*prober).metadata},
	{"Latest offset", func(p *prober) error { return p.listOffset(-1) }},
	{"Offset by time", func(p *prober) error { return p.listOffset(time.Now().Add(time.Hour).UnixMilli()) }},
}

type prober struct {
	*crowded
	producer *producer
	member   *classicMember
	commit   *kmsg.OffsetCommitRequest
	position int64
}

func newProber(c *crowded) (*prober, error) {
	p := &prober{crowded: c, member: &classicMember{connection: c.control, topic: c.topic}, commit: c.commitRequest("probe")}
	ends, err := c.topic.endOffsets(c.control)
	if err != nil {
		return nil, err
	}
	p.position = ends[0]
	if p.producer, err = c.producerOf(c.topic, shape{Keys: probeRequests}); err != nil {
		return nil, err
	}
	if _, err := p.member.join(0); !errors.Is(err, kerr.MemberIDRequired) {
		return nil, errors.Join(errors.New("a new member was given no id"), err)
	}
	_, err = p.member.rebalance(0)
	return p, err
}

// cost returns the broker's CPU time for one request.
func (p *prober) cost(of probe) (time.Duration, error) {
	before, err := cpuTime(p.broker.PID())
	for i := 0; i < probeRequests && err == nil; i++ {
		err = of.send(p)
	}
	after, afterErr := cpuTime(p.broker.PID())
	return (after - before) / probeRequests, errors.Join(err, afterErr)
}

func (p *prober) fetchNext() error {
	request := fetchRequest(p.topic, positions{0: p.position}, 0)
	request.Topics[0].Partitions[0].PartitionMaxBytes = 1
	if err := p.control.send(request); err != nil {
		return err
	}
	got, err := receiveRecords(p.control, request)
	p.position = got[0].nextOffset
	return err
}

func (p *prober) heartbeat() error {
	response, err := call[*kmsg.HeartbeatResponse](p.control, &kmsg.HeartbeatRequest{Version: 4, Group: p.topic.name, Generation: 1, MemberID: p.member.id})
	if err != nil {
		return err
	}
	return refusal(response.ErrorCode, nil)
}

func (p *prober) metadata() error {
	response, err := call[*kmsg.MetadataResponse](p.control, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &p.topic.name}}})
	if err != nil {
		return err
	}
	return refusal(response.Topics[0].ErrorCode, nil)
}

func (p *prober) listOffset(timestamp int64) error {
	response, err := call[*kmsg.ListOffsetsResponse](p.control, &kmsg.ListOffsetsRequest{Version: 7, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: p.topic.name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: timestamp}}},
	}})
	if err != nil {
		return err
	}
	return refusal(response.Topics[0].Partitions[0].ErrorCode, nil)
}

// measureStalls returns a table of the longest that two steady producers wait, with no checkpoint and across two.
func (c *crowded) measureStalls(partitions int) (string, error) {
	durable := c.bench.freshTopic(1)
	if err := durable.create(c.control, nil); err != nil {
		return "", err
	}
	lax, laxErr := c.producerOf(c.topic, shape{})
	strict, strictErr := c.producerOf(durable, shape{})
	if err := errors.Join(laxErr, strictErr); err != nil {
		return "", err
	}
	table := fmt.Sprintf("| Longest wait of a producer, with %d partitions | `os` | `durable` |\n| --- | ---: | ---: |\n", partitions)
	for _, during := range []struct {
		name string
		do   func() error
	}{
		{"In a second with no checkpoint", func() error { time.Sleep(time.Second); return nil }},
		{"Across the checkpoint that makes their files", c.causeCheckpoint},
		{"Across the next checkpoint", c.causeCheckpoint},
	} {
		waits, err := longestWaits(during.do, lax, strict)
		if err != nil {
			return "", c.broker.blame(err)
		}
		table += fmt.Sprintf("| %s | %s | %s |\n", during.name, formatSeconds(waits[0]), formatSeconds(waits[1]))
	}
	return table, nil
}

// longestWaits has each producer send a record a millisecond for as long as during takes.
func longestWaits(during func() error, producers ...*producer) ([]float64, error) {
	var over atomic.Bool
	waits := make([]float64, len(producers))
	return waits, sideBySide(len(producers)+1, func(i int) (err error) {
		if i == len(producers) {
			defer over.Store(true)
			return during()
		}
		waits[i], err = producers[i].longestWait(func() bool { return !over.Load() })
		return err
	})
}

// causeCheckpoint deletes a topic, and returns once the checkpoint that follows is stored.
func (c *crowded) causeCheckpoint() error {
	file, doomed := filepath.Join(c.broker.DataDir, journal.CheckpointFile), c.bench.freshTopic(1)
	before, err := os.Stat(file)
	if err = errors.Join(err, doomed.create(c.control, nil), doomed.delete(c.control)); err != nil {
		return err
	}
	for deadline := time.Now().Add(proc.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if now, err := os.Stat(file); err != nil || !now.ModTime().Equal(before.ModTime()) {
			return err
		}
	}
	return fmt.Errorf("no checkpoint was stored within %v of a topic's deletion", proc.Patience)
}
