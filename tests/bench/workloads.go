package main

import (
	"cmp"
	"fmt"
	"slices"
)

// activity is what the load generator does during a run.
type activity int

const (
	producing activity = iota
	fetching
	echoing  // one record at a time, from Produce to a waiting Fetch
	onErrand // whatever the workload prepares
)

// shape is the form of the produced load.
type shape struct {
	Partitions  int
	Connections int
	InFlight    int // requests on each connection
	Batches     int // in each request
	Records     int // in each batch
	ValueBytes  int
	Codec       string
	Keys        int // distinct keys to aim for
}

func (s shape) String() string {
	return fmt.Sprintf("%d partitions, %d x %d, %d batches of %d x %d B, codec %s",
		s.Partitions, s.Connections, s.InFlight, s.Batches, s.Records, s.ValueBytes, s.Codec)
}

// settings are a topic's settings, by name.
type settings map[string]string

// workload is one row of the comparison.
type workload struct {
	name     string
	activity activity
	shape    shape
	settings map[string]settings // by broker name
	unit     unit
	goal     float64
	group    string
	prepare  func(*trial) (errand, error) // for onErrand

	newKeys    bool // no key is sent twice
	overTLS    bool
	besideIdle bool // the broker also holds a crowd of silent connections

	leavesKafkaBusy bool
}

// scaffoldName is what the stock partitioner scaffold is loaded as.
const scaffoldName = "benchjump"

const defaultKeys = 250_000

var keyedShape = shape{Partitions: 64, Connections: 4, InFlight: 4, Batches: 64, Records: 128, ValueBytes: 100, Codec: "none", Keys: defaultKeys}

var singleShape = shapeOf(16, 64, 1, 1, 1, 100, "none")

var (
	unsyncedTopic = map[string]settings{weirName: {"flush.policy": "os"}}
	routedTopic   = map[string]settings{weirName: {"flush.policy": "os", "partitioner": scaffoldName}}
)

func shapeOf(partitions, connections, inFlight, batches, records, valueBytes int, codec string) shape {
	return shape{partitions, connections, inFlight, batches, records, valueBytes, codec, defaultKeys}
}

func newWorkload(name string, a activity, s shape, topic map[string]settings, u unit, goal float64) workload {
	return workload{name: name, activity: a, shape: s, settings: topic, unit: u, goal: goal}
}

// newErrand is a workload with both brokers on their defaults, in which Weir should be level with Kafka.
func newErrand(name string, prepare func(*trial) (errand, error), s shape, u unit) workload {
	return workload{name: name, activity: onErrand, prepare: prepare, shape: s, unit: u, goal: 1}
}

func inGroup(group string, workloads ...workload) []workload {
	for i := range workloads {
		workloads[i].group = group
	}
	return workloads
}

// allWorkloads are in the order in which they run.
func allWorkloads() []workload {
	return slices.Concat(goalWorkloads(), coordinatorWorkloads(), clientWorkloads(), shapeWorkloads())
}

func goalWorkloads() []workload {
	synced := map[string]settings{kafkaName: {"flush.messages": "1"}}
	return inGroup(goalsGroup,
		newWorkload("bulk", producing, shapeOf(4, 4, 4, 1, 250, 1024, "none"), unsyncedTopic, perCPUSecond, 3),
		newWorkload("keyed", producing, keyedShape, unsyncedTopic, perCPUSecond, 2),
		newWorkload("lz4", producing, keyedShape.overriddenBy(shape{Codec: "lz4"}), unsyncedTopic, perCPUSecond, 2),
		newWorkload("single", producing, singleShape, unsyncedTopic, perCPUSecond, 2.5),
		newWorkload("wide", producing, shapeOf(1000, 5, 4, 200, 2, 100, "none"), unsyncedTopic, perCPUSecond, 8),
		newWorkload("routed", producing, keyedShape, routedTopic, perCPUSecond, 1),
		newWorkload("fetch", fetching, keyedShape, unsyncedTopic, perCPUSecond, 1.2),
		newWorkload("durable-single", producing, singleShape, synced, perSecond, 8),
		newWorkload("durable-keyed", producing, shapeOf(64, 4, 4, 64, 16, 100, "none"), synced, perSecond, 20),
		newWorkload("durable-default", producing, keyedShape, nil, perSecond, 1),
		newWorkload("latency", echoing, shapeOf(1, 1, 1, 1, 1, 100, "none"), unsyncedTopic, tailLatency, 2),
	)
}

func coordinatorWorkloads() []workload {
	return inGroup(coordinatorsGroup,
		newErrand("commits", prepareCommits, shapeOf(4, 64, 1, 1, 1, 100, "none"), requestRate),
		newErrand("transactions", prepareTransactions, shapeOf(4, 16, 1, 4, 1, 100, "none"), requestRate),
		newErrand("rebalance-classic", prepareClassicRebalance, shapeOf(400, 200, 1, 1, 1, 100, "none"), timeForEach),
		newErrand("rebalance-consumer", prepareConsumerRebalance, shapeOf(400, 200, 1, 1, 1, 100, "none"), timeForEach),
	)
}

// overriddenBy returns the shape with every field that is set in changes replaced.
func (s shape) overriddenBy(changes shape) shape {
	// A request that reached every partition still does.
	if s.Batches == s.Partitions && changes.Partitions > 0 {
		s.Batches = changes.Partitions
	}
	s.Partitions = cmp.Or(changes.Partitions, s.Partitions)
	s.Batches = min(cmp.Or(changes.Batches, s.Batches), s.Partitions)
	s.Connections = cmp.Or(changes.Connections, s.Connections)
	s.Records = cmp.Or(changes.Records, s.Records)
	s.ValueBytes = cmp.Or(changes.ValueBytes, s.ValueBytes)
	s.Codec = cmp.Or(changes.Codec, s.Codec)
	s.Keys = cmp.Or(changes.Keys, s.Keys)
	return s
}
