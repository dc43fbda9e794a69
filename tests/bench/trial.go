package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// sample is what one run measured.
type sample struct {
	volume
	Seconds    float64
	CPUSeconds float64 // the broker's
	P99Seconds float64 `json:",omitempty"`
}

// trial is a fresh topic on one broker, with the connections that load it.
type trial struct {
	workload
	bench     *bench
	requests  load
	broker    *broker
	topic     topic
	control   *connection
	sockets   []*connection
	producers []*producer
	consumers []*consumer
	errand    errand
	clients   []*kgo.Client
	retired   volume // what earlier producers sent
	remark    string // for the table, beside the broker's score
}

// open creates the topic and sends each connection's first request, so that no run times the setting up.
// The trial must be closed even if this fails.
func (t *trial) open() (err error) {
	if t.control, err = t.connect(); err != nil {
		return err
	}
	if err := t.topic.create(t.control, t.settings[t.broker.name]); err != nil {
		return err
	}
	if t.activity == onErrand {
		t.errand, err = t.prepare(t)
		return err
	}
	if t.besideIdle {
		if err := t.openIdleCrowd(); err != nil {
			return err
		}
	}
	if t.activity != fetching {
		_, err := t.fill(0)
		return err
	}
	ends, err := t.fill(min(fetchedBytes, t.bench.runBytes))
	if err != nil {
		return err
	}
	return t.openConsumers(ends)
}

// fill connects the producers and has them send about so many bytes, and at least a request each. It returns the end offsets.
func (t *trial) fill(bytes int64) ([]int64, error) {
	if err := t.replaceProducers(t.requests); err != nil {
		return nil, err
	}
	if err := t.produce(time.Now().Add(time.Minute), bytes); err != nil {
		return nil, err
	}
	return t.topic.readBack(t.control, t.sent().Records)
}

// replaceProducers connects a new producer for each connection of the load.
func (t *trial) replaceProducers(requests load) error {
	t.retired, t.producers = t.sent(), nil
	effects := effectsByLength{}
	for _, own := range requests {
		c, err := t.connect()
		if err != nil {
			return err
		}
		p, err := newProducer(c, t.topic, own, effects)
		if err != nil {
			return err
		}
		p.newKeys = t.newKeys
		t.producers = append(t.producers, p)
	}
	return nil
}

// openConsumers deals the partitions that hold records out to the connections.
func (t *trial) openConsumers(ends []int64) error {
	dealt := 0
	for partition, end := range ends {
		if end == 0 {
			continue
		}
		if dealt < t.shape.Connections {
			c, err := t.connect()
			if err != nil {
				return err
			}
			t.consumers = append(t.consumers, &consumer{connection: c, topic: t.topic, at: positions{}, ends: ends})
		}
		t.consumers[dealt%t.shape.Connections].at[int32(partition)] = 0
		dealt++
	}
	return nil
}

func (t *trial) connect() (c *connection, err error) {
	switch {
	case t.overTLS:
		c, err = t.broker.tls.dial()
	case t.activity == echoing:
		c, err = dialBlocking(t.broker.Addr)
	default:
		c, err = dial(t.broker.Addr)
	}
	if err == nil {
		t.sockets = append(t.sockets, c)
	}
	return c, err
}

// close deletes the topic and waits until its files are gone.
func (t *trial) close() (err error) {
	for _, client := range t.clients {
		client.Close()
	}
	if t.control != nil {
		err = t.topic.delete(t.control)
	}
	for _, c := range t.sockets {
		err = errors.Join(err, c.Close())
	}
	if err != nil {
		return err
	}
	return t.broker.awaitRemoved(t.topic)
}

func (t *trial) sent() volume {
	total := t.retired
	for _, p := range t.producers {
		total.add(p.sent)
	}
	return total
}

// run applies the load for a time, or until it has produced maxBytes. The clock stops when the records have been
// read back, and the count of CPU time when the broker is idle.
func (t *trial) run(duration time.Duration, maxBytes int64) (s sample, err error) {
	cpuBefore, err := cpuTime(t.broker.PID())
	if err != nil {
		return s, err
	}
	sentBefore, began := t.sent(), time.Now()
	switch end := began.Add(duration); t.activity {
	case producing:
		err = t.produce(end, maxBytes)
	case fetching:
		s.Records, err = t.fetch(end)
	case echoing:
		s.P99Seconds, err = t.echo(end)
	case onErrand:
		s, err = t.errand(end)
	}
	if err == nil && t.activity != fetching && t.activity != onErrand {
		sent := t.sent()
		s.volume = volume{sent.Records - sentBefore.Records, sent.Bytes - sentBefore.Bytes}
		_, err = t.topic.readBack(t.control, sent.Records)
	}
	if err != nil {
		return s, err
	}
	s.Seconds = cmp.Or(s.Seconds, time.Since(began).Seconds())
	if err := awaitIdle(t.broker); err != nil {
		return s, err
	}
	cpuAfter, err := cpuTime(t.broker.PID())
	s.CPUSeconds = (cpuAfter - cpuBefore).Seconds()
	return s, err
}

func (t *trial) produce(end time.Time, maxBytes int64) error {
	var all errgroup.Group
	for _, p := range t.producers {
		all.Go(func() error { return p.pump(t.shape.InFlight, end, maxBytes/int64(len(t.producers))) })
	}
	return all.Wait()
}

func (t *trial) fetch(end time.Time) (records int64, err error) {
	var all errgroup.Group
	for _, c := range t.consumers {
		c.read = 0
		all.Go(func() error { return c.pump(end) })
	}
	err = all.Wait()
	for _, c := range t.consumers {
		records += c.read
	}
	return records, err
}

// echo sends one request at a time to a Fetch that is already waiting, and returns the 99th percentile of the
// seconds from just before the Produce is written until the Fetch's reply has been read.
func (t *trial) echo(end time.Time) (float64, error) {
	return t.echoWhile(end, func() bool { return time.Now().Before(end) })
}

// echoWhile is echo for as long as goOn says, which should be until about end.
func (t *trial) echoWhile(end time.Time, goOn func() bool) (float64, error) {
	const untilParked = 300 * time.Microsecond
	p := t.producers[0]
	if err := p.expectDoneBy(end); err != nil {
		return 0, err
	}
	var delays []float64
	for more := true; more; more = goOn() {
		// The topic has one producer and is not routed, so a lane's next sequence number is its end offset.
		lane := p.frames[p.next].slots[0].lane
		request := fetchRequest(t.topic, positions{lane: int64(p.sequences[lane])}, 30*time.Second)
		if err := t.control.send(request); err != nil {
			return 0, err
		}
		sleepUnseen(untilParked)
		began := time.Now()
		if err := p.produce(); err != nil {
			return 0, err
		}
		err := p.expectDelivery(t.control, request, lane)
		delays = append(delays, time.Since(began).Seconds())
		if err = errors.Join(p.awaitAcknowledgement(), err); err != nil {
			return 0, err
		}
	}
	return percentile(delays, 0.99), nil
}

// expectDelivery reads the reply to a waiting Fetch, which must end with the producer's latest batch on that lane.
func (p *producer) expectDelivery(c *connection, request *kmsg.FetchRequest, lane int32) error {
	got, err := receiveRecords(c, request)
	if err == nil && got[lane].nextOffset != int64(p.sequences[lane]) {
		return fmt.Errorf("a waiting Fetch ended at offset %d, not %d", got[lane].nextOffset, p.sequences[lane])
	}
	return err
}
