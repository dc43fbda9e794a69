package tests

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

// tail is a consumer at the end of a partition, and that partition's producer.
type tail struct {
	t                  *testing.T
	broker             *harness.Broker
	consumer, producer *wire
	offset             int64
	minBytes           int32
}

func (c *tail) beginWait(millis int32) {
	request := wireFetch("t", c.offset)
	request.MinBytes, request.MaxWaitMillis = c.minBytes, millis
	c.consumer.send(request)
	time.Sleep(5 * time.Millisecond) // nothing shows that the wait has begun
}

func (c *tail) produce(valueBytes int) (batchBytes int) {
	records := wireBatch(wireNow(), make([]byte, valueBytes))
	wireCode(c.t, c.producer.produce(wireProduce("t", 0, records)).ErrorCode, nil)
	c.offset++
	return len(records)
}

func (c *tail) expect(batchBytes int, err error) {
	c.t.Helper()
	// The broker looks up from a socket every 30 s, which would hide a lost wake-up.
	harness.Must(c.t, c.consumer.SetReadDeadline(time.Now().Add(15*time.Second)))
	response := kmsg.FetchResponse{Version: 12}
	c.consumer.receive(&response)
	wireCode(c.t, response.Topics[0].Partitions[0].ErrorCode, err)
	wireEqual(c.t, "the bytes fetched", len(response.Topics[0].Partitions[0].RecordBatches), batchBytes)
}

// Once a producer's goroutine has answered a Fetch, the connection's next one waits on its socket.
func TestWireAFetchAfterAnEarlyReplyEndsLikeAnyOther(t *testing.T) {
	t.Parallel()
	const forever = 600_000
	for name, test := range map[string]func(*tail){
		"with records of any size": func(c *tail) {
			for _, valueBytes := range []int{10, 2000, 10, 100_000, 10, 100_000, 10, 100_000, 10} {
				c.beginWait(forever)
				c.expect(c.produce(valueBytes), nil)
			}
		},
		"with enough bytes": func(c *tail) {
			c.minBytes = 500
			c.beginWait(forever)
			c.expect(c.produce(10)+c.produce(600), nil)
		},
		"when its time is up": func(c *tail) {
			began := time.Now()
			c.beginWait(50)
			c.expect(0, nil)
			wireEqual(c.t, "the Fetch being held", time.Since(began) >= 50*time.Millisecond, true)
		},
		"ahead of a request sent meanwhile": func(c *tail) {
			c.beginWait(forever)
			c.consumer.send(&kmsg.ApiVersionsRequest{})
			time.Sleep(5 * time.Millisecond)
			c.expect(c.produce(10), nil)
			c.consumer.receive(&kmsg.ApiVersionsResponse{})
		},
		"when its topic is deleted": func(c *tail) {
			c.beginWait(forever)
			_, err := c.broker.Kadm().DeleteTopic(harness.Context(c.t), "t")
			harness.Must(c.t, err)
			c.expect(0, kerr.UnknownTopicOrPartition)
		},
		"at a stop": func(c *tail) {
			c.beginWait(forever)
			c.producer.fetch(wireFetch("t", c.offset))
			c.broker.Stop()
			c.expect(0, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			broker := harness.Start(t)
			broker.CreateTopic("t", 1, "flush.policy=os")
			c := &tail{t: t, broker: broker, consumer: dialWire(t, broker), producer: dialWire(t, broker), minBytes: 1}
			for range 3 {
				c.beginWait(forever)
				c.expect(c.produce(10), nil)
			}
			test(c)
		})
	}
}
