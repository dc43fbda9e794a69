package main

import (
	"cmp"
	"fmt"
)

// activity is what the load generator does during a run.
type activity int

const (
	producing activity = iota
	fetching
	echoing      // one record at a time, from Produce to a waiting Fetch
	coordinating // one of the errands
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
}

// scaffoldName is what the stock partitioner scaffold is loaded as.
const scaffoldName = "benchjump"

const defaultKeys = 250_000

var keyedShape = shape{Partitions: 64, Connections: 4, InFlight: 4, Batches: 64, Records: 128, ValueBytes: 100, Codec: "none", Keys: defaultKeys}

func allWorkloads() []workload {
	var (
		unsynced = map[string]settings{weirName: {"flush.policy": "os"}}
		routed   = map[string]settings{weirName: {"flush.policy": "os", "partitioner": scaffoldName}}
		synced   = map[string]settings{kafkaName: {"flush.messages": "1"}}
	)
	of := func(partitions, connections, inFlight, batches, records, valueBytes int, codec string) shape {
		return shape{partitions, connections, inFlight, batches, records, valueBytes, codec, defaultKeys}
	}
	keyed, single := keyedShape, of(16, 64, 1, 1, 1, 100, "none")
	return []workload{
		{"bulk", producing, of(4, 4, 4, 1, 250, 1024, "none"), unsynced, perCPUSecond, 3},
		{"keyed", producing, keyed, unsynced, perCPUSecond, 2},
		{"lz4", producing, of(64, 4, 4, 64, 128, 100, "lz4"), unsynced, perCPUSecond, 2},
		{"single", producing, single, unsynced, perCPUSecond, 2.5},
		{"wide", producing, of(1000, 5, 4, 200, 2, 100, "none"), unsynced, perCPUSecond, 8},
		{"routed", producing, keyed, routed, perCPUSecond, 1},
		{"fetch", fetching, keyed, unsynced, perCPUSecond, 1.2},
		{"durable-single", producing, single, synced, perSecond, 8},
		{"durable-keyed", producing, of(64, 4, 4, 64, 16, 100, "none"), synced, perSecond, 20},
		{"durable-default", producing, keyed, nil, perSecond, 1},
		{"latency", echoing, of(1, 1, 1, 1, 1, 100, "none"), unsynced, tailLatency, 2},
		{"commits", coordinating, of(4, 64, 1, 1, 1, 100, "none"), nil, requestRate, 1},
		{"transactions", coordinating, of(4, 16, 1, 4, 1, 100, "none"), nil, requestRate, 1},
		{"rebalance-classic", coordinating, of(400, 200, 1, 1, 1, 100, "none"), nil, timeForEach, 1},
		{"rebalance-consumer", coordinating, of(400, 200, 1, 1, 1, 100, "none"), nil, timeForEach, 1},
	}
}

// overriddenBy returns the shape with every field that is set in changes replaced.
func (s shape) overriddenBy(changes shape) shape {
	// A request that reached every partition still does.
	if s.Batches == s.Partitions && changes.Partitions > 0 {
		s.Batches = changes.Partitions
	}
	s.Partitions = cmp.Or(changes.Partitions, s.Partitions)
	s.Batches = min(cmp.Or(changes.Batches, s.Batches), s.Partitions)
	s.Records = cmp.Or(changes.Records, s.Records)
	s.ValueBytes = cmp.Or(changes.ValueBytes, s.ValueBytes)
	s.Codec = cmp.Or(changes.Codec, s.Codec)
	s.Keys = cmp.Or(changes.Keys, s.Keys)
	return s
}
