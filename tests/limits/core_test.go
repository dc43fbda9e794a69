package limits

// These limits are too large, or take too long, to reach through the wire. So they run on a simulated disk and clock.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/plugins"
	"weir/sdk"
	"weir/tests/harness"
)

type core struct {
	*broker.Broker
	t       *testing.T
	clock   *clock.Sim
	session *broker.Session
}

func openCore(t *testing.T, limits catalog.Limits, tuning broker.Tuning) *core {
	t.Helper()
	tuning.Parallelism = 1
	at := clock.NewSim(time.Now())
	b, err := broker.Open(broker.Options{
		FS: vfs.NewSim(1), Clock: at, Plugins: plugins.NewHost(plugins.Options{}), Logger: slog.New(slog.DiscardHandler), Limits: limits, Tuning: tuning,
	})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, b.Close()) })
	return &core{Broker: b, t: t, clock: at, session: b.Connect("client")}
}

func (c *core) create(name string, partitions int32, settings catalog.Values) {
	_, err := c.CreateTopic(c.session, broker.NewTopic{Name: name, Partitions: partitions, Replicas: 1, Settings: settings})
	harness.Must(c.t, err)
}

func (c *core) submit(topic string, partition int32, records []byte) *broker.ProduceRequest {
	request := &broker.ProduceRequest{Acks: -1, Topics: []broker.ProduceTopic{{Name: topic, Batches: []broker.ProduceBatch{{Partition: partition, Records: records}}}}}
	c.Produce(c.session, request)
	return request
}

func (c *core) send(topic string, partition int32, records []byte) error {
	request := c.submit(topic, partition, records)
	request.Wait()
	return request.Topics[0].Batches[0].Err
}

func (c *core) describe(topic string) *broker.TopicDescription {
	described, err := c.DescribeTopic(c.session, topic)
	harness.Must(c.t, err)
	return described
}

// sendKeys sends a kilobyte for each of some keys, by the lanes that Java picks among so many.
func (c *core) sendKeys(topic string, lanes uint32) {
	for i := range 40 {
		key := fmt.Append(nil, i)
		var builder batch.Builder
		builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
		builder.Add(c.clock.Now().UnixMilli(), batch.AppendBody(nil, key, make([]byte, 1000), nil))
		harness.Must(c.t, c.send(topic, int32(sdk.Murmur2(key)&0x7fffffff%lanes), builder.Finish()))
	}
}

// createGrown makes a routed topic that has grown from 2 partitions to 4 under the session's producer.
func (c *core) createGrown(name string) {
	impatient, cancel := context.WithCancel(c.t.Context())
	cancel()
	c.create(name, 2, catalog.Values{"partitioner": "spread"})
	c.sendKeys(name, 2)
	for _ = c.GrowTopic(impatient, c.session, name, 4, false); len(c.describe(name).Partitions) < 4; { // the count shows that it worked
		c.clock.Advance(time.Millisecond)
	}
}

func TestAllTopicsTogetherHoldFewRecords(t *testing.T) {
	t.Parallel()
	mostHeld := func(limit int64) (most int64) {
		c, topics := openCore(t, catalog.DefaultLimits(), broker.Tuning{HeldBytes: limit}), []string{"a", "b", "c", "d"}
		for _, name := range topics {
			c.createGrown(name)
		}
		for _, name := range topics {
			c.sendKeys(name, 4)
			var held int64
			for _, name := range topics {
				held += c.describe(name).HeldRecords
			}
			most = max(most, held)
		}
		c.clock.Advance(time.Minute)
		for _, name := range topics {
			var stored int64
			for _, p := range c.describe(name).Partitions {
				stored += p.End
			}
			if stored != 80 {
				t.Errorf("topic %s has %d of its 80 records", name, stored)
			}
		}
		return most
	}
	// One topic alone stays below the limit, which is some 30 records.
	if free, limited := mostHeld(0), mostHeld(30_000); free < 60 || limited > 31 || limited == 0 {
		t.Errorf("%d records were held without a limit, and %d with it", free, limited)
	}
}

func TestNoSyncIsPromptWhileRecordsAreHeld(t *testing.T) {
	t.Parallel()
	c := openCore(t, catalog.DefaultLimits(), broker.Tuning{})
	c.create("plain", 1, nil)
	c.createGrown("routed")
	c.sendKeys("routed", 4)
	c.session = c.Connect("client") // as when the producer connects again
	for _, held := range []bool{true, false} {
		request := c.submit("plain", 0, zeros(batch.None, -1, 1, 1))
		if prompt := c.SyncsPromptly(c.session, request); prompt == held {
			t.Errorf("with %d records held, prompt is %t", c.describe("routed").HeldRecords, prompt)
		}
		request.Wait()
		c.clock.Advance(time.Minute)
	}
}

func TestRebuiltBatchesPastTheirLimitWaitForTheirCommit(t *testing.T) {
	t.Parallel()
	const limit, batchBytes = 1 << 20, 200 << 10
	c := openCore(t, catalog.DefaultLimits(), broker.Tuning{BuiltBytes: limit})
	c.create("t", 1, catalog.Values{"compression.type": "uncompressed"})
	for range 2 { // the commits give the room back
		var queued []*broker.ProduceRequest
		for len(queued) == 0 || !queued[len(queued)-1].Ready() {
			if len(queued) > limit/batchBytes {
				t.Fatalf("%d batches wait in memory", len(queued))
			}
			queued = append(queued, c.submit("t", 0, zeros(batch.Gzip, -1, 1, batchBytes)))
		}
		if len(queued) == 1 {
			t.Fatal("the first producer had to wait")
		}
		for _, request := range queued {
			request.Wait()
			harness.Must(t, request.Topics[0].Batches[0].Err)
		}
	}
}

func TestLanesExpireAfterADayOrSoonerWhenCrowded(t *testing.T) {
	t.Parallel()
	for lanes, lifetime := range map[int64]time.Duration{8: 24 * time.Hour, 10: 15 * time.Minute} {
		limits := catalog.DefaultLimits()
		limits.MaxProducerLanes = 10
		c := openCore(t, limits, broker.Tuning{})
		c.create("t", 1, nil)
		for id := range lanes {
			harness.Must(t, c.send("t", 0, zeros(batch.None, id, 1, 1)))
		}
		if lanes == 10 {
			if err := c.send("t", 0, zeros(batch.None, 99, 1, 1)); !errors.Is(err, kerr.PolicyViolation) {
				t.Fatalf("a lane too many: %v", err)
			}
		}
		// A retry is dropped for as long as its lane is remembered.
		for _, step := range []struct {
			wait   time.Duration
			stored int64
		}{{lifetime - time.Minute, lanes}, {2 * time.Minute, lanes + 1}} {
			c.clock.Advance(step.wait)
			harness.Must(t, c.send("t", 0, zeros(batch.None, 0, 1, 1)))
			if end := c.describe("t").Partitions[0].End; end != step.stored {
				t.Errorf("with %d lanes, after %v more the topic has %d records, want %d", lanes, step.wait, end, step.stored)
			}
		}
	}
}
