// Package scenario holds the checks that every client must pass.
package scenario

import (
	"crypto/rand"
	"slices"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
)

// Topic settings that choose between Kafka's behaviour and routing.
const (
	Unrouted = "partitioner=none"
	Routed   = "partitioner=sticky"
)

// Every growth is from fewPartitions to manyPartitions.
const fewPartitions, manyPartitions = 4, 7

// Scenario is one check of the client against the broker at addr.
type Scenario struct {
	Name  string
	Run   func(t *testing.T, addr string, client driver.Driver)
	Codec string // what the client must be able to write; empty for its default
}

// Brief is the least that uses a client's producer, group and admin on a routed topic.
func Brief() []Scenario {
	return []Scenario{
		{Name: "growth keeps order", Run: GrowthKeepsOrder("")},
		{Name: "offsets of split batches", Run: SplitOffsets},
	}
}

// Basic covers each promise once, on the client's default codec.
func Basic() []Scenario {
	return append(Brief(), []Scenario{
		{Name: "round trip", Run: RoundTrip("")},
		{Name: "manage topics", Run: ManageTopics},
		{Name: "growth of a keyed topic needs a partitioner", Run: GrowthNeedsPartitioner},
		{Name: "latest misses nothing after growth", Run: LatestMissesNothing},
	}...)
}

// Matrix covers what Basic leaves out: every codec, on plain and routed topics.
func Matrix() []Scenario {
	scenarios := []Scenario{
		{Name: "unrouted growth moves keys", Run: UnroutedGrowthMovesKeys},
	}
	for _, codec := range driver.Codecs {
		scenarios = append(scenarios,
			Scenario{"round trip with " + codec, RoundTrip(codec), codec},
			Scenario{"growth keeps order with " + codec, GrowthKeepsOrder(codec), codec})
	}
	return scenarios
}

// Portable holds on Apache Kafka too. Running it there checks a driver itself.
func Portable() []Scenario {
	return []Scenario{{"round trip", RoundTrip("gzip"), "gzip"}, {Name: "manage topics", Run: ManageTopics}}
}

// RunAll runs the scenarios with the client, as parallel subtests.
func RunAll(t *testing.T, addr string, client driver.Driver, scenarios []Scenario) {
	t.Helper()
	for _, scenario := range scenarios {
		if slices.Contains(client.Lacks, scenario.Codec) {
			continue
		}
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			scenario.Run(t, addr, client)
		})
	}
}

// A stage is one scenario's topic, group and records.
type stage struct {
	t       *testing.T
	broker  harness.Endpoint
	client  driver.Driver
	topic   driver.Topic
	codec   string
	checker *order.Checker
}

func newStage(t *testing.T, addr string, client driver.Driver) *stage {
	t.Helper()
	return &stage{
		t:       t,
		broker:  harness.At(t, addr),
		client:  client,
		topic:   driver.Topic{Addr: addr, Name: client.Name + "-" + rand.Text()},
		checker: &order.Checker{Padding: 100}, // enough that compression pays
	}
}

// admin is the client's own, if it has one.
func (s *stage) admin() driver.Admin {
	if s.client.Admin == nil {
		return franzgo.Driver.Admin
	}
	return s.client.Admin
}

func (s *stage) create(partitions int32, settings ...string) {
	s.t.Helper()
	s.broker.CreateTopic(s.topic.Name, partitions, settings...)
	// Apache Kafka's metadata lags its answers, and not every client retries.
	harness.Eventually(s.t, "the new topic to be listed", func() bool {
		count, err := franzgo.Driver.Partitions(harness.Context(s.t), s.topic)
		harness.Must(s.t, err)
		return count > 0
	})
}

func (s *stage) grow() {
	s.t.Helper()
	harness.Must(s.t, s.admin().Grow(harness.Context(s.t), s.topic, manyPartitions))
}

func (s *stage) job(keys []string, rounds int) driver.ProduceJob {
	return driver.ProduceJob{Topic: s.topic, Records: s.checker.Rounds(keys, rounds), Codec: s.codec}
}

// produce starts a producer, sends some records for each key and stops it.
func (s *stage) produce(keys []string, rounds int) {
	s.t.Helper()
	harness.Must(s.t, s.client.Produce(harness.Context(s.t), s.job(keys, rounds)))
}

// consumeTheRest has the group read what it has not yet, once and in order.
func (s *stage) consumeTheRest() {
	s.t.Helper()
	err := s.client.Consume(harness.Context(s.t), driver.ConsumeJob{
		Topic: s.topic,
		Group: s.topic.Name,
		Count: s.checker.Report().Lost,
		Each:  func(p driver.Placed) { s.checker.See(p.Record) },
	})
	if report := s.checker.Report(); err != nil || !report.Clean() {
		s.t.Fatalf("of %d records: %v; error: %v", s.checker.Made(), report, err)
	}
}
