package kafka

// An element of a list can take a byte or two on the wire, and a hundred times that once it is decoded and answered.

import (
	"bytes"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/semaphore"
)

const (
	// maxElements bounds the elements of all the lists of one request.
	maxElements = 1 << 17
	// A Produce may have fewElements, and one more for each bytesPerProduced, which is less than any batch has.
	fewElements      = 256
	bytesPerProduced = 32
	// Requests of more than narrowBytes, and Fetches of more than narrowFetch elements, each share sharedElements.
	narrowBytes    = 16 << 10
	narrowFetch    = 2048
	sharedElements = 1 << 20
	elementBytes   = 256
	// A wide Fetch polls for wideFetchWait at most, so that those in line get their turn.
	wideFetchWait     = 5 * time.Second
	waitingFetchBytes = 128 << 20
	// maxRepeats bounds how often a request may ask for the same thing, of which the description can be large.
	maxRepeats = 8
)

// elementBudgets bound what wide requests hold together. A Fetch keeps its share while it polls, so Fetches have their own.
type elementBudgets struct {
	// decoding lets one wide request at a time be decoded, which must be done before it can be counted.
	decoding        sync.Mutex
	fetches, others *semaphore.Weighted
	waitingFetches  *semaphore.Weighted // in bytes
}

func errTooMany(key kmsg.Key, limit int) error {
	return fmt.Errorf("a %s request lists more than its limit of %d topics, partitions and other elements: split it", key.Name(), limit)
}

func errCrowded(key kmsg.Key) error {
	return fmt.Errorf("a wide %s request would take those in flight past their limit of %d elements: try again, or split it", key.Name(), sharedElements)
}

// decode reads a request with kmsg and gives back its buffer. The caller releases the share from the others' budget.
func (s *Server) decode(r request, message kmsg.Request) (share int64, err error) {
	defer s.buffers.giveBack(r.buffer)
	wide := len(r.body) > narrowBytes
	if wide {
		s.elements.decoding.Lock()
		defer s.elements.decoding.Unlock()
	}
	message.SetVersion(r.version)
	if message.ReadFrom(bytes.Clone(r.body)) != nil {
		return 0, r.malformed()
	}
	if wide {
		count := countElements(reflect.ValueOf(message).Elem())
		if count > maxElements {
			return 0, errTooMany(r.key, maxElements)
		}
		share = int64(count + len(r.body)/elementBytes)
	}
	if repeatsItself(message) {
		return 0, fmt.Errorf("a %s request asks for the same thing more than %d times", r.key.Name(), maxRepeats)
	}
	if wide && !s.elements.others.TryAcquire(share) {
		return 0, errCrowded(r.key)
	}
	return share, nil
}

// countElements stops once it is past maxElements.
func countElements(v reflect.Value) (count int) {
	switch kind := v.Kind(); {
	case kind == reflect.Map: // of unknown tags
		return v.Len()
	case kind == reflect.Struct:
		for i := range v.NumField() {
			count += countElements(v.Field(i))
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		count = v.Len()
		for i := 0; i < v.Len() && count <= maxElements; i++ {
			count += countElements(v.Index(i))
		}
	}
	return count
}

// subject is something that a request asks about.
type subject struct {
	group, name string
	id          [16]byte
	number      int32
}

// tally counts subjects, and whether any has come too often.
type tally struct {
	counts map[subject]int
	over   bool
}

func (t *tally) add(s subject) {
	if t.counts == nil {
		t.counts = map[subject]int{}
	}
	t.counts[s]++
	t.over = t.over || t.counts[s] > maxRepeats
}

func (t *tally) addNames(names []string) {
	for _, name := range names {
		t.add(subject{name: name})
	}
}

func (t *tally) addPartitions(topic subject, partitions []int32) {
	for _, topic.number = range partitions {
		t.add(topic)
	}
}

// repeatsItself looks at the requests whose replies describe stored state once for each mention.
func repeatsItself(message kmsg.Request) bool {
	var t tally
	switch req := message.(type) {
	case *kmsg.DescribeGroupsRequest:
		t.addNames(req.Groups)
	case *kmsg.ConsumerGroupDescribeRequest:
		t.addNames(req.Groups)
	case *kmsg.DescribeTransactionsRequest:
		t.addNames(req.TransactionalIDs)
	case *kmsg.DescribeConfigsRequest:
		for _, resource := range req.Resources {
			t.add(subject{name: resource.ResourceName, number: int32(resource.ResourceType)})
		}
	case *kmsg.DescribeProducersRequest:
		for _, topic := range req.Topics {
			t.addPartitions(subject{name: topic.Topic}, topic.Partitions)
		}
	case *kmsg.OffsetFetchRequest:
		for _, topic := range req.Topics {
			t.addPartitions(subject{name: topic.Topic}, topic.Partitions)
		}
		for _, group := range req.Groups {
			t.add(subject{group: group.Group})
			for _, topic := range group.Topics {
				t.addPartitions(subject{group: group.Group, name: topic.Topic, id: topic.TopicID}, topic.Partitions)
			}
		}
	}
	return t.over
}

// admitFetch decodes a Fetch into c.fetching and gives back its buffer. A wide one gets a share, which releaseFetch ends.
// If it must wait for that, it does so as the bytes that it came in, which take far less memory.
func (c *conn) admitFetch(r request) error {
	budgets := &c.server.elements
	err := c.decodeFetch(r)
	share := int64(c.fetching.elements)
	if err != nil || share <= narrowFetch {
		c.server.buffers.giveBack(r.buffer)
		return err
	}
	if budgets.fetches.TryAcquire(share) {
		c.server.buffers.giveBack(r.buffer)
		c.fetchShare = share
		return nil
	}
	c.fetching, r.body = nil, bytes.Clone(r.body)
	c.server.buffers.giveBack(r.buffer)
	if !budgets.waitingFetches.TryAcquire(int64(len(r.body))) {
		return errCrowded(kmsg.Fetch)
	}
	defer budgets.waitingFetches.Release(int64(len(r.body)))
	if err := budgets.fetches.Acquire(c.ctx, share); err != nil {
		return err
	}
	c.fetchShare = share
	return c.decodeFetch(r)
}

func (c *conn) decodeFetch(r request) error {
	if c.fetching == nil {
		c.fetching = new(fetchCall)
	}
	c.fetching.header = r.header
	return c.fetching.decode(r.body, &c.names)
}

// releaseFetch keeps the call for the next Fetch, unless it has more room than any budget counts.
func (c *conn) releaseFetch() {
	if c.fetchShare > 0 {
		c.server.elements.fetches.Release(c.fetchShare)
		c.fetching, c.fetchShare = nil, 0
	} else if c.fetching != nil && c.fetchSession.shrankFrom(cap(c.fetching.partitions)) {
		c.fetching = nil
	}
}
