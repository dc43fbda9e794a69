package broker

import (
	"slices"
	"sync"
	"sync/atomic"

	"weir/core/batch"
)

const (
	// A machine with more cores than this has a bench for each.
	leastBenches = 8
	// keptWorkBytes is the most that finished work keeps for its next use.
	keptWorkBytes = 16 << 20
)

// workspace bounds the memory that decompressing and routing take, which can be thousands of times a request's size.
// Such work starts at one of a few benches, each of modest size. If it outgrows that, it starts again in the one hall.
type workspace struct {
	benches chan struct{}
	hall    sync.Mutex
	built   atomic.Int64
}

// site is where work is done.
type site int

const (
	inPlace site = iota // within the request's own bytes
	atBench
	inHall
)

func firstSite(view *topicView, sent *ProduceTopic) site {
	compressed := func(b ProduceBatch) bool {
		return len(b.Records) >= batch.HeaderSize && batch.Batch(b.Records).Codec() != batch.None
	}
	if view.router != nil || view.config.Compression.Forced || slices.ContainsFunc(sent.Batches, compressed) {
		return atBench
	}
	return inPlace
}

// produceTo appends one topic's share of a request, at the first site that has room for it.
func (b *Broker) produceTo(s *Session, t *topic, r *ProduceRequest, sent *ProduceTopic) {
	w := &b.workspace
	if firstSite(t.view.Load(), sent) == inPlace && b.produceAt(inPlace, s, t, r, sent) {
		return
	}
	if r.BeforeSlowWork != nil {
		r.BeforeSlowWork()
	}
	w.benches <- struct{}{}
	done := b.produceAt(atBench, s, t, r, sent)
	if done && w.built.Load() > b.tuning.BuiltBytes {
		r.settle() // at the bench, so that others wait too
	}
	<-w.benches
	if !done {
		w.hall.Lock()
		defer w.hall.Unlock()
		b.produceAt(inHall, s, t, r, sent)
		r.settle()
	}
}

// produceAt reports false, and has stored nothing, if the work outgrew its site.
func (b *Broker) produceAt(where site, s *Session, t *topic, r *ProduceRequest, sent *ProduceTopic) bool {
	now := r.began
	if where != inPlace {
		now = b.clock.Now() // there may have been a wait for the site
	}
	a, _ := appendings.Get().(*appending)
	// The costly part runs outside the lock, and is done again under it only if the topic changed meanwhile.
	fits := a.prepare(t.view.Load(), r, sent, now, where)
	if !fits || !a.findRoom(b.disk.Guard) {
		a.recycle()
		return fits
	}
	t.mu.Lock()
	if view := t.view.Load(); view != a.view {
		a.work.Undo()
		fits = a.prepare(view, r, sent, now, where)
	}
	if !fits {
		t.mu.Unlock()
		a.guard.Done(a.admitted)
		a.recycle()
		return false
	}
	b.appendSent(s, t, a, r.Acks, now)
	t.mu.Unlock()
	a.work.Settle()
	if where != inPlace {
		a.built = &b.workspace.built
		a.built.Add(int64(a.work.Footprint()))
	}
	r.appends = append(r.appends, a)
	return true
}
