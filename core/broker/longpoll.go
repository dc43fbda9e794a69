package broker

import (
	"context"
	"sync"
	"time"

	"weir/core/clock"
	"weir/core/log"
)

// mostServedLogs bounds what a producer does for a waiting Fetch before it gets its own reply.
const mostServedLogs = 64

// EarlyReplier is the connection of a Fetch that a producer's goroutine may answer.
type EarlyReplier interface {
	// ReplyEarly is called with the results filled in, before Fetch returns. It must not block, and reports whether the
	// whole reply has gone out.
	ReplyEarly() (sent bool)
	// Doze waits for the client's next request or for Rouse, unless wake holds a signal. It may return sooner.
	Doze(wake <-chan struct{})
	Rouse()
}

// parking is the state of a Fetch that waits. It lasts from one Fetch to the next, so that waiting allocates nothing.
type parking struct {
	// Both watchers share one channel, which the timer signals too.
	plain, servable log.Watcher
	timer           clock.Timer
	watcher         *log.Watcher // the one in use
	// behind and membersVersion are from the last pass. After a backlog or a rebalance, the next may wait for the disk,
	// so no producer makes it.
	behind         bool
	membersVersion uint64
	since          time.Time

	// While parked is set, the request and its session belong to whoever holds mu.
	mu             sync.Mutex
	parked, served bool
}

// longPoll collects again after each wake, until there is enough or no more time. It reports whether serve has ended it.
func (r *FetchRequest) longPoll(ctx context.Context) (served bool) {
	b := r.broker
	if r.timer == nil {
		wake := make(chan struct{}, 1)
		r.plain, r.servable = log.Watcher{Wake: wake}, log.Watcher{Wake: wake, Serve: r.serve}
		if r.Early != nil {
			r.servable.Rouse = r.Early.Rouse
		}
		r.timer = b.clock.AfterFunc(r.MaxWait, r.servable.Signal)
	} else {
		r.timer.Reset(r.MaxWait)
	}
	defer r.timer.Stop()
	for !r.await(ctx) {
		if b.collect(r.session, r) || b.clock.Now().Sub(r.began) >= r.MaxWait || ctx.Err() != nil {
			return false
		}
	}
	return true
}

func (r *FetchRequest) await(ctx context.Context) (served bool) {
	if r.watcher = &r.plain; r.Early != nil && !r.metered && !r.behind && len(r.watched) <= mostServedLogs {
		r.watcher = &r.servable
	}
	wake := r.watcher.Wake
	for i, w := range r.watched {
		r.watched[i].place = w.log.Watch(r.watcher, w.seen)
	}
	for _, w := range r.topics {
		if w.held {
			w.topic.handoffs.watch(r.watcher)
			defer w.topic.handoffs.unwatch(r.watcher)
		}
		if w.topic.view.Load() != w.view || w.topic.gone.Load() || (w.held && w.topic.handoffs.version.Load() != w.version) {
			r.watcher.Note()
		}
	}
	r.mu.Lock()
	dozes := r.served && r.watcher == &r.servable // one that was served last time is likely to be again
	r.parked, r.served, r.since = true, false, r.broker.clock.Now()
	r.mu.Unlock()
	if dozes {
		r.Early.Doze(wake)
	}
	select {
	case <-wake:
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.parked {
		r.unpark()
	}
	return r.served
}

// unpark needs mu.
func (r *FetchRequest) unpark() {
	r.parked, r.waited = false, r.waited+r.broker.clock.Now().Sub(r.since)
	for _, w := range r.watched {
		w.log.Unwatch(r.watcher, w.place)
	}
}

// serve runs on a producer's goroutine. By then the request may have moved on, even to another Fetch.
func (r *FetchRequest) serve() {
	if r.replyEarly() {
		r.servable.Note() // all that is left can wait for the client's next request
	} else {
		r.servable.Signal()
	}
}

func (r *FetchRequest) replyEarly() (sent bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.parked || r.watcher != &r.servable || r.broker.groups.MembersVersion() != r.membersVersion {
		return false
	}
	r.unpark()
	if r.served = r.broker.collect(r.session, r); !r.served {
		return false
	}
	r.noteDelivered()
	return r.Early.ReplyEarly()
}
