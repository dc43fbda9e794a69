package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/proc"
)

const (
	growthName   = "growth"
	growthFactor = 10
)

// dimension is something that a broker can have many of.
type dimension struct {
	name string
	// usual is the amount for each ten of -crowd.
	usual int
	fill  func(c *crowded, ctx context.Context, amount int) error
}

var dimensions = []dimension{
	{"partitions", 10, (*crowded).addPartitions},
	{"segments", 1, (*crowded).addSegments},
	{"keys", 100, (*crowded).addKeys},
	{"groups", 1, (*crowded).addGroups},
	{"connections", 1, (*crowded).addConnections},
}

// crowded is a Weir with many of something, and a topic of one partition that the probes go to.
type crowded struct{ *trial }

// reportGrowth prints how much more CPU small requests cost at ten times the usual amounts.
func (b *bench) reportGrowth(ctx context.Context, hardware string, args []string) error {
	table := "| Grown | From | To |"
	for _, p := range probes {
		table += " " + p.name + " |"
	}
	table += "\n| --- |" + strings.Repeat(" ---: |", 2+len(probes)) + "\n"
	var stalls string
	for _, d := range dimensions {
		usual := max(b.crowd*d.usual/10, 1)
		progress("%s: %d and %d", d.name, usual, usual*growthFactor)
		err := b.withCrowded(ctx, d, usual, func(small *crowded) error {
			return b.withCrowded(ctx, d, usual*growthFactor, func(large *crowded) error {
				cells, err := compareProbes(ctx, b.rounds, small, large)
				table += fmt.Sprintf("| %s | %d | %d | %s |\n", d.name, usual, usual*growthFactor, strings.Join(cells, " | "))
				if err == nil && d.name == "partitions" {
					stalls, err = large.measureStalls(usual * growthFactor)
				}
				return err
			})
		})
		if err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
	}
	fmt.Print(table, "\n", stalls, provenance(args, hardware))
	return nil
}

func (b *bench) withCrowded(ctx context.Context, d dimension, amount int, use func(*crowded) error) error {
	weir, err := b.launcher.start(ctx, weirName, proc.Weir{}, "group.initial.rebalance.delay.ms=0")
	if err != nil {
		return err
	}
	c := &crowded{&trial{bench: b, broker: weir, topic: b.freshTopic(1)}}
	defer weir.discard()
	defer func() {
		for _, socket := range c.sockets {
			_ = socket.Close() // the broker is about to be killed
		}
	}()
	if c.control, err = c.connect(); err == nil {
		err = c.topic.create(c.control, settings{"flush.policy": "os"})
	}
	if err == nil {
		err = d.fill(c, ctx, amount)
	}
	if err != nil {
		return weir.blame(err)
	}
	return use(c)
}

// compareProbes alternates the brokers, and returns for each probe the ratio of their medians, and the larger one's.
func compareProbes(ctx context.Context, rounds int, pair ...*crowded) (cells []string, err error) {
	probers, costs := make([]*prober, len(pair)), map[[2]int][]float64{}
	for i, c := range pair {
		if probers[i], err = newProber(c); err != nil {
			return nil, err
		}
	}
	if err := awaitIdle(pair[0].broker, pair[1].broker); err != nil {
		return nil, err
	}
	for range 1 + rounds {
		for which, p := range probes {
			for i, on := range probers {
				cost, err := on.cost(p)
				if err = errors.Join(err, ctx.Err()); err != nil {
					return nil, on.broker.blame(fmt.Errorf("%s: %w", p.name, err))
				}
				costs[[2]int{which, i}] = append(costs[[2]int{which, i}], cost.Seconds())
			}
		}
	}
	for which := range probes {
		// The first round only warms the brokers.
		small, large := median(costs[[2]int{which, 0}][1:]), median(costs[[2]int{which, 1}][1:])
		cells = append(cells, fmt.Sprintf("%.2fx (%s)", large/small, formatSeconds(large)))
	}
	return cells, nil
}

// producerOf returns a producer to a topic of one partition, on a connection of its own.
func (c *crowded) producerOf(t topic, s shape) (*producer, error) {
	s = shape{Partitions: 1, Connections: 1, Batches: 1, Records: 1, ValueBytes: 100, Codec: "none"}.overriddenBy(s)
	requests, err := newLoad(s)
	if err != nil {
		return nil, err
	}
	connection, err := c.connect()
	if err != nil {
		return nil, err
	}
	return newProducer(connection, t, requests[0], effectsByLength{})
}

func (c *crowded) store(requests int, s shape) error {
	p, err := c.producerOf(c.topic, s)
	for i := 0; i < requests && err == nil; i++ {
		err = p.produceOne()
	}
	return err
}

func (c *crowded) addPartitions(ctx context.Context, partitions int) error {
	_, err := c.bench.populate(ctx, c.broker, partitions)
	return err
}

// addSegments gives them to the probes' own partition.
func (c *crowded) addSegments(_ context.Context, segments int) error {
	if err := c.topic.set(c.control, "segment.bytes", "1024"); err != nil {
		return err
	}
	return errors.Join(c.store(segments, shape{ValueBytes: 600}), c.topic.set(c.control, "segment.bytes", "1073741824"))
}

// addKeys makes the probes' topic sticky and grows it, so that each record's key is looked up in a table of homes.
func (c *crowded) addKeys(_ context.Context, keys int) error {
	const keysEach = 100
	if err := c.topic.set(c.control, "partitioner", "sticky"); err != nil {
		return err
	}
	if err := c.store(keys/keysEach, shape{Records: keysEach, ValueBytes: 1, Keys: keys}); err != nil {
		return err
	}
	c.topic.partitions++
	return c.topic.grow(c.control, c.topic.partitions)
}

// addGroups gives each a member that reads the probes' topic, and a commit there.
func (c *crowded) addGroups(_ context.Context, groups int) error {
	c.shape.Connections = min(groups, 64)
	connections, err := c.connectAll()
	if err != nil {
		return err
	}
	return sideBySide(len(connections), func(first int) (err error) {
		for i := first; i < groups && err == nil; i += len(connections) {
			group := fmt.Sprint("crowd-", i)
			if err = commitNext(connections[first], c.commitRequest(group)); err == nil {
				err = c.enter(connections[first], group)
			}
		}
		return err
	})
}

func (c *crowded) commitRequest(group string) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{Version: 9, Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: c.topic.name, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{LeaderEpoch: -1}}},
	}}
}

func (c *crowded) enter(on *connection, group string) error {
	response, err := call[*kmsg.ConsumerGroupHeartbeatResponse](on, &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: group, MemberID: group, RebalanceTimeoutMillis: patientMillis,
		SubscribedTopicNames: []string{c.topic.name}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	})
	if err != nil {
		return err
	}
	return refusal(response.ErrorCode, response.ErrorMessage)
}

// addConnections leaves each idle after one request.
func (c *crowded) addConnections(_ context.Context, count int) error {
	c.shape.Connections = count
	connections, err := c.connectAll()
	for i := 0; i < count && err == nil; i++ {
		_, err = c.topic.endOffsets(connections[i])
	}
	return err
}
