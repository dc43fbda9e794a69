package broker

import (
	"context"
	"sync/atomic"
	"time"

	"weir/core/clock"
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

	space []byte
	// charged is what the space has added to the broker's copied.
	charged int64
	copied  *atomic.Int64
	watched []watchedLog
	topics  []watchedTopic
	groups  []string
	wake    chan struct{}
	timer   clock.Timer // signals wake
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
	began, waited := b.clock.Now(), time.Duration(0)
	defer func() { b.noteDelivered(s, r, b.clock.Now().Sub(began)-waited, waited) }()
	if b.collect(s, r) || r.MaxWait <= 0 {
		return
	}
	if r.timer == nil {
		wake := make(chan struct{}, 1)
		r.wake, r.timer = wake, b.clock.AfterFunc(r.MaxWait, func() { log.Signal(wake) })
	} else {
		r.timer.Reset(r.MaxWait)
	}
	defer r.timer.Stop()
	for {
		parked := b.clock.Now()
		r.await(ctx)
		woken := b.clock.Now()
		waited += woken.Sub(parked)
		if b.collect(s, r) || woken.Sub(began) >= r.MaxWait || ctx.Err() != nil {
			return
		}
	}
}

func (r *FetchRequest) await(ctx context.Context) {
	for i, w := range r.watched {
		r.watched[i].place = w.log.Watch(r.wake, w.seen)
	}
	for _, w := range r.topics {
		if w.held {
			w.topic.handoffs.watch(r.wake)
			defer w.topic.handoffs.unwatch(r.wake)
		}
		if w.topic.view.Load() != w.view || w.topic.gone.Load() || (w.held && w.topic.handoffs.version.Load() != w.version) {
			log.Signal(r.wake)
		}
	}
	select {
	case <-r.wake:
	case <-ctx.Done():
	}
	for _, w := range r.watched {
		w.log.Unwatch(r.wake, w.place)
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
