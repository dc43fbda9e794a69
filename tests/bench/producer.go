package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// volume is an amount of load. Bytes are counted as sent, so after compression.
type volume struct{ Records, Bytes int64 }

func (v *volume) add(more volume) {
	v.Records += more.Records
	v.Bytes += more.Bytes
}

// producer is one idempotent producer on its own connection, cycling through frames encoded beforehand.
type producer struct {
	*connection
	frames    []frame
	next      int
	sequences []int32 // by lane
	sent      volume
	newKeys   bool
	stopwatch *stopwatch
}

func newProducer(c *connection, t topic, requests [][]laneBatch, effects effectsByLength) (*producer, error) {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.Version = 4
	var who identity
	// A new Kafka broker answers "loading" until the controller has given it a block of ids.
	err := retry(func() error {
		response, err := call[*kmsg.InitProducerIDResponse](c, request)
		if err != nil {
			return err
		}
		who = identity{response.ProducerID, response.ProducerEpoch}
		return refusal(response.ErrorCode, nil)
	})
	if err != nil {
		return nil, fmt.Errorf("getting a producer id: %w", err)
	}
	p := &producer{connection: c, sequences: make([]int32, t.partitions)}
	for _, batches := range requests {
		p.frames = append(p.frames, newFrame(t.name, who, batches, effects))
	}
	return p, nil
}

// pump keeps inFlight requests outstanding until end or until it has sent maxBytes, and returns when all
// are acknowledged. It sends at least one.
func (p *producer) pump(inFlight int, end time.Time, maxBytes int64) error {
	if err := p.expectDoneBy(end); err != nil {
		return err
	}
	lastByte, outstanding := p.sent.Bytes+maxBytes, 0
	for more := true; more; more = p.sent.Bytes < lastByte && time.Now().Before(end) {
		if err := p.produce(); err != nil {
			return err
		}
		if outstanding++; outstanding == inFlight {
			if err := p.awaitAcknowledgement(); err != nil {
				return err
			}
			outstanding--
		}
	}
	for range outstanding {
		if err := p.awaitAcknowledgement(); err != nil {
			return err
		}
	}
	return nil
}

// produceOne sends one request and awaits its acknowledgement.
func (p *producer) produceOne() error { return p.pump(1, time.Now(), 0) }

func (p *producer) produce() error {
	f := &p.frames[p.next]
	p.next = (p.next + 1) % len(p.frames)
	if p.newKeys {
		f.rekey()
	}
	f.stamp(p.sequences)
	p.sent.add(volume{int64(len(f.slots)) * int64(f.recordsPerBatch), int64(len(f.bytes))})
	p.stopwatch.start()
	_, err := p.Write(f.bytes)
	return err
}

func (p *producer) awaitAcknowledgement() error {
	body, err := p.readReply()
	if err != nil {
		return err
	}
	p.stopwatch.stop()
	return checkAcknowledgement(body, len(p.frames[0].slots))
}

// checkAcknowledgement reads every error code of a Produce reply for one topic, and allocates nothing if all are 0.
func checkAcknowledgement(body []byte, batches int) error {
	r := kbin.Reader{Src: body}
	topics := r.CompactArrayLen()
	r.CompactBytes() // the topic's name
	if partitions := r.CompactArrayLen(); topics != 1 || int(partitions) != batches {
		return fmt.Errorf("a Produce of %d batches was answered for %d topics and %d partitions", batches, topics, partitions)
	}
	for range batches {
		lane, code := r.Int32(), r.Int16()
		r.Span(3 * 8) // base offset, append time and log start
		for range r.CompactArrayLen() {
			r.Int32() // a refused record's index and message
			r.CompactNullableBytes()
			skipTags(&r)
		}
		message := r.CompactNullableString()
		skipTags(&r)
		if code != 0 {
			return fmt.Errorf("producing to partition %d: %w", lane, refusal(code, message))
		}
	}
	return r.Complete()
}

func skipTags(r *kbin.Reader) {
	for tags := r.Uvarint(); tags > 0 && r.Ok(); tags-- {
		r.Uvarint()
		r.Span(int(r.Uvarint()))
	}
}
