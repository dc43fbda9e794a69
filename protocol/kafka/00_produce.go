package kafka

// Produce hands batches to the broker in the order they arrive, and answers once they are committed.
// Versions 0 to 2 carry the old message formats and are refused. They are advertised all the same, because librdkafka
// compresses only if it sees version 0.

import (
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/fault"
)

const (
	firstBatchProduceVersion     = 3
	firstZstdProduceVersion      = 7
	firstAbortableProduceVersion = 11
	// smallProduceBytes is the size up to which writing a request costs less than handing it to another goroutine.
	smallProduceBytes = 16 << 10
	// explainedBytes is the size of a reply from which errors go without their messages.
	explainedBytes = 256 << 10
	// farNoOffset stands for "no offset" with clients that add each record's index to the base offset, even to -1.
	farNoOffset = -1 << 62
)

var errOldMessageFormat = fault.New(kerr.UnsupportedVersion, "Produce before v3 carries a message format that is not stored: use a client for Kafka 0.11 or later")

// produceCall is one Produce on its way through the broker.
type produceCall struct {
	header
	batches  []broker.ProduceBatch // of all the request's topics
	request  broker.ProduceRequest
	buffer   *buffer // holds the request's records
	size     int
	refusal  error // if set, the broker never saw the request
	throttle time.Duration
}

var produceCalls = sync.Pool{New: func() any { return new(produceCall) }}

func (call *produceCall) isSmall() bool { return call.size <= smallProduceBytes }

func (c *conn) produce(r request) error {
	call := produceCalls.Get().(*produceCall)
	call.header, call.buffer, call.size, call.refusal = r.header, r.buffer, len(r.buffer.bytes), nil
	call.request.Loan, call.request.BeforeSlowWork = &r.buffer.loan, c.burst.handOn
	if err := call.decode(r.body, &c.names); err != nil {
		c.server.buffers.giveBack(r.buffer)
		return err
	}
	if r.version < firstBatchProduceVersion {
		call.refusal = errOldMessageFormat
	} else {
		c.broker.Produce(c.session, &call.request)
		c.throttle = c.broker.ThrottleProduce(c.session, &call.request)
	}
	call.throttle = c.throttle
	quick := call.refusal != nil || call.isSmall() && !call.request.WaitsForSync()
	if quick && c.in.buffered() == 0 && len(c.burst.calls) == 0 && c.pipeline.empty() {
		return c.flushThen(c.finishProduce(call))
	}
	if !c.joinBurst(call) {
		c.handOnBurst()
		c.pipeline.push(call)
	}
	return nil
}

func (call *produceCall) decode(body []byte, known *names) error {
	const leastTopicBytes, leastBatchBytes = 3, 6
	d := newDecoder(body, call.flexible)
	d.limit = min(d.limit, fewElements+len(body)/bytesPerProduced)
	request := &call.request
	request.TransactionalID = ""
	if call.version >= firstBatchProduceVersion {
		if id := d.text(); len(id) > 0 {
			request.TransactionalID = known.intern(id)
		}
	}
	request.Acks = d.Int16()
	request.AllowZstd = call.version >= firstZstdProduceVersion
	d.Int32() // how long to wait for replicas
	request.Topics, call.batches = resized(request.Topics, d.count(leastTopicBytes)), call.batches[:0]
	for i := range request.Topics {
		topic := &request.Topics[i]
		topic.Name = known.intern(d.text())
		topic.Batches = carve(&call.batches, d.count(leastBatchBytes))
		for j := range topic.Batches {
			topic.Batches[j] = broker.ProduceBatch{Partition: d.Int32(), Records: d.bytes()}
			d.skipTags()
		}
		d.skipTags()
	}
	d.skipTags()
	return d.finish(call.header)
}

// finishProduce waits for a call, adds its reply to the pending output, and recycles it.
// At acks=0 there is no reply, so an error closes the connection: that is all that the client can notice.
func (c *conn) finishProduce(call *produceCall) (err error) {
	if call.refusal == nil {
		call.request.Wait()
	}
	for _, topic := range call.request.Topics {
		for i := range topic.Batches {
			batch := &topic.Batches[i]
			batch.Records = nil
			if call.refusal != nil {
				batch.Err = call.refusal
			}
			if batch.Err != nil && call.request.Acks == 0 && err == nil {
				err = fmt.Errorf("a Produce with acks=0 failed on partition %d of topic %.255q: %w", batch.Partition, topic.Name, batch.Err)
			}
		}
	}
	c.server.buffers.giveBack(call.buffer)
	call.buffer, call.request.Loan, call.request.BeforeSlowWork = nil, nil, nil
	if call.request.Acks != 0 {
		c.out.pending = call.appendReply(c.out.pending, c.noOffset)
	}
	produceCalls.Put(call)
	return err
}

func (call *produceCall) appendReply(dst []byte, noOffset int64) []byte {
	e := call.beginReply(dst)
	e.length(len(call.request.Topics))
	for _, topic := range call.request.Topics {
		e.text(topic.Name)
		e.length(len(topic.Batches))
		for i := range topic.Batches {
			encodeProduced(&e, call.version, &topic.Batches[i], noOffset)
		}
		e.noTags()
	}
	if call.version >= 1 {
		e.int32(int32(call.throttle.Milliseconds()))
	}
	e.noTags()
	return e.endReply(0)
}

func encodeProduced(e *encoder, version int16, batch *broker.ProduceBatch, noOffset int64) {
	offset, appendTime, logStart := batch.BaseOffset, batch.LogAppendTime, batch.LogStart
	if batch.Err != nil {
		offset, appendTime, logStart = -1, -1, -1
	} else if offset == broker.NoOffset {
		offset = noOffset
	}
	e.int32(batch.Partition)
	code := fault.Code(batch.Err)
	if code == kerr.InvalidTxnState.Code && version >= firstAbortableProduceVersion {
		code = kerr.TransactionAbortable.Code // which a producer survives
	}
	e.int16(code)
	e.int64(offset)
	if version >= 2 {
		e.int64(appendTime)
	}
	if version >= 5 {
		e.int64(logStart)
	}
	if version >= 8 {
		e.length(0) // errors of single records
		if len(e.bytes)-e.start < explainedBytes {
			e.nullableText(errorText(batch.Err))
		} else {
			e.nullableText(nil)
		}
	}
	e.noTags()
}
