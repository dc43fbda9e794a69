package kafka

// Fetch long-polls, and sends records from where they are stored. fetch_session.go has its sessions.

import (
	"runtime"
	"time"

	"weir/core/broker"
	"weir/core/fault"
)

const (
	readCommitted            = 1
	firstSessionFetchVersion = 7
	firstTopicIDFetchVersion = 13
	// fetchOverrun lengthens a long poll. kafka-go rounds its wait down, and takes an early empty reply for a broken one.
	fetchOverrun = 2 * time.Millisecond
	// Records in memory are copied into the reply rather than spliced, if they or the reply are this small.
	copiedRecordBytes, copiedReplyBytes = 1 << 10, 8 << 10
	// longSendBytes take about as long to send as a small request takes to serve, several times over.
	longSendBytes = 512 << 10
)

// fetchCall is one Fetch on its way through the broker.
type fetchCall struct {
	header
	request                 broker.FetchRequest
	sessionID, sessionEpoch int32
	forgotten               []sessionKey
	partitions              []broker.FetchPartition // of all the request's topics
	elements                int
	longName                bool // some name is too long to be a topic's

	throttle    time.Duration
	sessionErr  error
	openSession int32 // the id in the reply
	splices     []splice
	spliced     int64 // their bytes
	composed    bool  // whether the reply is in the connection's output
}

func (call *fetchCall) incremental() bool {
	return call.sessionEpoch != openingEpoch && call.sessionEpoch != closingEpoch
}

func (c *conn) fetch(r request) error {
	defer c.releaseFetch()
	if err := c.admitFetch(r); err != nil {
		return err
	}
	call := c.fetching
	if c.fetchShare > 0 {
		call.request.MaxWait = min(call.request.MaxWait, wideFetchWait)
	}
	call.openSession, call.composed, call.request.Early, c.throttle = 0, false, c.early, 0
	if call.sessionErr = c.fetchSession.begin(call); call.sessionErr != nil {
		call.request.Topics = call.request.Topics[:0]
	} else {
		c.throttle = c.broker.FetchWithinQuota(c.ctx, c.session, &call.request)
		defer call.request.Release()
	}
	if !call.composed {
		c.composeFetched()
	}
	if call.spliced >= longSendBytes {
		// This thread may be the one that watched the sockets. A yield wakes another to do so while it sends.
		runtime.Gosched()
	}
	return c.out.flushSpliced(call.splices)
}

func (c *conn) composeFetched() {
	call := c.fetching
	if call.openSession != 0 {
		c.fetchSession.narrow(call)
	}
	call.throttle, call.composed = c.throttle, true
	c.out.pending = call.appendReply(c.out.pending)
}

// decode leaves out the end, which concerns racks and followers.
func (call *fetchCall) decode(body []byte, known *names) error {
	const leastTopicBytes, leastPartitionBytes = 3, 16
	d := newDecoder(body, call.flexible)
	request := &call.request
	if call.version < 15 {
		d.Int32() // replica id
	}
	request.MaxWait = 0
	if millis := d.Int32(); millis > 0 {
		// Nothing notices a dead peer during the wait, so it has the same bound as an idle connection.
		request.MaxWait = min(time.Duration(millis)*time.Millisecond+fetchOverrun, idleTimeout)
	}
	request.MinBytes = d.Int32()
	request.MaxBytes = d.Int32()
	request.ReadCommitted = d.Int8() == readCommitted
	request.ByID = call.version >= firstTopicIDFetchVersion
	call.sessionID, call.sessionEpoch, call.forgotten = 0, closingEpoch, nil
	if call.version >= firstSessionFetchVersion {
		call.sessionID, call.sessionEpoch = d.Int32(), d.Int32()
	}
	request.Topics, call.partitions = resized(request.Topics, d.count(leastTopicBytes)), call.partitions[:0]
	for i := range request.Topics {
		topic := &request.Topics[i]
		reference := call.decodeTopic(&d, known)
		topic.Name, topic.ID = reference.name, reference.id
		topic.Partitions = carve(&call.partitions, d.count(leastPartitionBytes))
		for j := range topic.Partitions {
			decodeWanted(&d, call.version, &topic.Partitions[j])
		}
		d.skipTags()
	}
	if call.incremental() {
		call.decodeForgotten(&d, known)
	}
	if call.elements = d.elements; call.longName { // as a wide call, it is counted and then let go
		call.elements += narrowFetch + len(body)/elementBytes
	}
	return d.finish(call.header)
}

func (call *fetchCall) decodeTopic(d *decoder, known *names) topicReference {
	reference := d.topic(call.request.ByID, known)
	call.longName = call.longName || len(reference.name) > maxNameBytes
	return reference
}

func (call *fetchCall) decodeForgotten(d *decoder, known *names) {
	const leastTopicBytes, partitionBytes = 3, 4
	for range d.count(leastTopicBytes) {
		topic := call.decodeTopic(d, known)
		for range d.count(partitionBytes) {
			call.forgotten = append(call.forgotten, sessionKey{topic, d.Int32()})
		}
		d.skipTags()
	}
}

func decodeWanted(d *decoder, version int16, wanted *broker.FetchPartition) {
	*wanted = broker.FetchPartition{Partition: d.Int32(), LeaderEpoch: -1}
	if version >= 9 {
		wanted.LeaderEpoch = d.Int32()
	}
	wanted.Offset = d.Int64()
	if version >= 12 {
		d.Int32() // a follower's last fetched epoch
	}
	if version >= 5 {
		d.Int64() // a follower's log start
	}
	wanted.MaxBytes = d.Int32()
	d.skipTags()
}

// appendReply appends all of the reply but the records that it lists in splices.
func (call *fetchCall) appendReply(dst []byte) []byte {
	call.splices, call.spliced = call.splices[:0], 0
	e := call.beginReply(dst)
	e.int32(int32(call.throttle.Milliseconds()))
	if call.version >= firstSessionFetchVersion {
		e.int16(fault.Code(call.sessionErr))
		e.int32(call.openSession)
	}
	e.length(len(call.request.Topics))
	for _, topic := range call.request.Topics {
		if call.request.ByID {
			e.bytes = append(e.bytes, topic.ID[:]...)
		} else {
			e.text(topic.Name)
		}
		e.length(len(topic.Partitions))
		for i := range topic.Partitions {
			call.encodeFetched(&e, &topic.Partitions[i])
		}
		e.noTags()
	}
	e.noTags()
	return e.endReply(call.spliced)
}

func (call *fetchCall) encodeFetched(e *encoder, fetched *broker.FetchPartition) {
	highWatermark, lastStable, logStart, length := fetched.HighWatermark, fetched.LastStable, fetched.LogStart, fetched.Records.Length
	if fetched.Err != nil {
		highWatermark, lastStable, logStart, length = -1, -1, -1, 0
	}
	e.int32(fetched.Partition)
	e.int16(fault.Code(fetched.Err))
	e.int64(highWatermark)
	e.int64(lastStable)
	if call.version >= 5 {
		e.int64(logStart)
	}
	if call.request.ReadCommitted {
		e.length(len(fetched.Aborted))
		for _, aborted := range fetched.Aborted {
			e.int64(aborted.ID)
			e.int64(aborted.First)
			e.noTags()
		}
	} else {
		e.length(-1)
	}
	if call.version >= 11 {
		e.int32(-1) // preferred replica
	}
	e.length(int(length)) // never null, which librdkafka and sarama cannot parse
	switch {
	case length == 0:
	case fetched.Records.Bytes != nil && (length <= copiedRecordBytes || int64(len(e.bytes))+length <= copiedReplyBytes):
		e.bytes = append(e.bytes, fetched.Records.Bytes...)
	default:
		call.splices = append(call.splices, splice{at: len(e.bytes), extent: &fetched.Records})
		call.spliced += length
	}
	e.noTags()
}
