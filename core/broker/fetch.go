package broker

import (
	"context"
	"sync/atomic"
	"time"

	"weir/core/log"
	"weir/core/txn"
)

const (
	// maxFetchBytes bounds one reply, as fetch.max.bytes does on Kafka.
	maxFetchBytes = 55 << 20
	// keptSpaceBytes is the most space for copies that a request keeps between uses.
	keptSpaceBytes = 256 << 10
	// mostCopiedBytes bounds the larger spaces of all requests together. Past it, replies are cut short.
	mostCopiedBytes = 128 << 20
)

// FetchRequest asks for records. It can be used again after Release.
type FetchRequest struct {
	MaxWait            time.Duration
	MinBytes, MaxBytes int32
	ReadCommitted      bool
	// ByID says that the topics go by their ids. Fetch then fills in their names.
	ByID   bool
	Topics []FetchTopic
	// Early, if set, lets the goroutine that commits the records give the reply. It is the same for every use.
	Early EarlyReplier

	space []byte
	// charged is what the space has added to the broker's copied.
	charged int64
	copied  *atomic.Int64
	watched []watchedLog
	topics  []watchedTopic
	groups  []string

	broker  *Broker
	session *Session
	metered bool // a quota applies, so the reply has to say how long to pause
	began   time.Time
	waited  time.Duration
	parking
}

// FetchTopic is one topic's share of a request.
type FetchTopic struct {
	Name       string
	ID         [16]byte
	Partitions []FetchPartition
}

// FetchPartition says what to read from one partition, and takes the result.
type FetchPartition struct {
	// LeaderEpoch is -1 if the client sent none.
	Partition, MaxBytes, LeaderEpoch int32
	Offset                           int64

	Err                                 error
	HighWatermark, LastStable, LogStart int64
	Records                             log.Extent
	// Aborted has the aborted transactions among the records, for a request that reads only what is committed.
	Aborted []txn.Span
}

type watchedLog struct {
	log   *log.Log
	seen  int64
	place int32
}

// watchedTopic is a topic as a pass found it. If the Fetch was held there, commits wake it too.
type watchedTopic struct {
	topic   *topic
	view    *topicView
	version int64
	held    bool
}

// Fetch fills in the request's results. It waits for MinBytes until MaxWait has passed or ctx ends.
func (b *Broker) Fetch(ctx context.Context, s *Session, r *FetchRequest) {
	r.broker, r.session, r.began, r.waited = b, s, b.clock.Now(), 0
	if b.collect(s, r) || r.MaxWait <= 0 || !r.longPoll(ctx) {
		r.noteDelivered()
	}
}

// Release ends the use of the request's results.
func (r *FetchRequest) Release() {
	if r.charged > 0 {
		r.copied.Add(-r.charged)
		r.charged = 0
	}
	clear(r.watched)
	clear(r.topics)
	if cap(r.space) > keptSpaceBytes {
		r.space = nil
	}
}
