package broker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/log"
)

const (
	// maxFetchBytes bounds one reply, as fetch.max.bytes does on Kafka.
	maxFetchBytes = 55 << 20
	// keptSpaceBytes is the most space for copies that a request keeps between uses.
	keptSpaceBytes = 256 << 10
)

// FetchRequest asks for records. It can be used again after Release.
type FetchRequest struct {
	MaxWait            time.Duration
	MinBytes, MaxBytes int32
	ReadCommitted      bool
	AllowZstd          bool
	Topics             []FetchTopic

	space   []byte
	watched []watchedLog
	wake    chan struct{}
}

// FetchTopic is one topic's share of a request.
type FetchTopic struct {
	Name       string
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
}

type watchedLog struct {
	log  *log.Log
	seen int64
}

// fetchedTopic is what a session has seen of a topic that it reads.
type fetchedTopic struct{ partitions int32 }

// Fetch fills in the request's results. It waits for MinBytes until MaxWait has passed or ctx ends.
func (b *Broker) Fetch(ctx context.Context, s *Session, r *FetchRequest) {
	if b.collect(s, r) || r.MaxWait <= 0 {
		return
	}
	if r.wake == nil {
		r.wake = make(chan struct{}, 1)
	}
	var expired atomic.Bool
	wake := r.wake
	timer := b.clock.AfterFunc(r.MaxWait, func() {
		expired.Store(true)
		signal(wake)
	})
	defer timer.Stop()
	for {
		r.await(ctx)
		if b.collect(s, r) || expired.Load() || ctx.Err() != nil {
			return
		}
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (r *FetchRequest) await(ctx context.Context) {
	for _, w := range r.watched {
		w.log.Watch(r.wake, w.seen)
	}
	select {
	case <-r.wake:
	case <-ctx.Done():
	}
	for _, w := range r.watched {
		w.log.Unwatch(r.wake)
	}
}

// Release ends the use of the request's results.
func (r *FetchRequest) Release() {
	clear(r.watched)
	if cap(r.space) > keptSpaceBytes {
		r.space = nil
	}
}

// collection is the progress of one pass over a request.
type collection struct {
	request     *FetchRequest
	bytes, room int64
	// urgent is set if waiting would bring nothing: there is an error to report, or more than could be read at once.
	urgent bool
}

// collect reads what there is, and reports whether that is enough to answer with.
func (b *Broker) collect(s *Session, r *FetchRequest) bool {
	r.space, r.watched = r.space[:0], r.watched[:0]
	c := collection{request: r, room: int64(min(r.MaxBytes, maxFetchBytes))}
	for i := range r.Topics {
		b.collectTopic(s, &r.Topics[i], &c)
	}
	return c.urgent || c.bytes >= int64(r.MinBytes) || len(r.watched) == 0
}

func (b *Broker) collectTopic(s *Session, wanted *FetchTopic, c *collection) {
	t, topicErr := b.topics.named(wanted.Name)
	var view *topicView
	grown := false
	if topicErr == nil {
		view = t.view.Load()
		grown = s.noticeGrowth(t, view)
	}
	for i := range wanted.Partitions {
		f := &wanted.Partitions[i]
		f.Err, f.HighWatermark, f.LastStable, f.LogStart, f.Records = topicErr, -1, -1, -1, log.Extent{}
		if grown && f.LeaderEpoch < 0 {
			f.Err = fault.New(kerr.NotLeaderForPartition, "topic %s has new partitions: refresh its metadata", view.Name)
		}
		if f.Err == nil {
			f.Err = c.read(view, f)
		}
		c.urgent = c.urgent || f.Err != nil
	}
}

// noticeGrowth reports, once, that a routed topic has grown since the session last fetched from it.
func (s *Session) noticeGrowth(t *topic, view *topicView) bool {
	seen := s.fetched[t]
	if seen == nil {
		if s.fetched == nil {
			s.fetched = map[*topic]*fetchedTopic{}
		}
		seen = &fetchedTopic{partitions: view.Partitions}
		s.fetched[t] = seen
	}
	grown := seen.partitions < view.Partitions && view.router != nil
	seen.partitions = view.Partitions
	return grown
}

func (c *collection) read(view *topicView, f *FetchPartition) error {
	p, err := view.partition(f.Partition)
	if err == nil {
		err = view.checkEpoch(f.LeaderEpoch)
	}
	if err != nil {
		return err
	}
	offsets := p.log.Offsets()
	query := log.Query{From: f.Offset, Until: offsets.Committed, MaxBytes: max(min(int64(f.MaxBytes), c.room), 0), AtLeastOne: c.bytes == 0}
	records, err := p.log.Read(query, &c.request.space)
	if err != nil {
		return err
	}
	f.HighWatermark, f.LastStable, f.LogStart, f.Records = offsets.Committed, offsets.Committed, offsets.Start, records
	c.bytes, c.room = c.bytes+records.Length, c.room-records.Length
	c.urgent = c.urgent || (records.Length > 0 && records.Next < query.Until)
	c.request.watched = append(c.request.watched, watchedLog{log: p.log, seen: offsets.Committed})
	return nil
}

func (b *Broker) groupsChanged([]string) {}
