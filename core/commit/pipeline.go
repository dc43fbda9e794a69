// Package commit takes entries to the disk. One write and one sync serve all that wait, and only then are records
// acknowledged and shown to consumers.
//
// It has no goroutine of its own. Whoever waits for a ticket takes a turn at writing or syncing for everyone, so a
// lone producer pays for no hand-off, and a simulation runs on one thread.
package commit

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/clock"
	"weir/core/fault"
	"weir/core/journal"
	"weir/core/log"
)

// promptSync is how long a sync may take for its waiter to put off other work meanwhile.
const promptSync = time.Millisecond

// Options configure a Pipeline.
type Options struct {
	Journal *journal.Journal
	Store   *log.Store
	Clock   clock.Clock
	// Wrote is told, on the writer's turn, how many bytes went to the journal and how many straight to segments.
	Wrote func(journalBytes, segmentBytes int64)
}

// Pipeline orders, writes and syncs tickets. The order of locks is syncTurn, writeTurn, a part's lock, mu, a log's.
type Pipeline struct {
	Options
	writeTurn, syncTurn chan struct{}
	failed              chan struct{}
	syncs               atomic.Int64
	slow                atomic.Bool // whether the last sync took promptSync or longer
	gatherer            gatherer
	preparing           atomic.Bool // whether the journal's next file is being seen to

	// The writer's scratch space.
	spare     []*Ticket
	chunks    []journal.Chunk
	borrowers []*log.Log

	mu       sync.Mutex
	queued   []*Ticket
	waiting  []*Ticket // written, and waiting for a sync
	written  journal.Position
	err      error
	backstop clock.Timer
	// Once the journal is confirmed past vouched, voucher is set to say so in it.
	confirmed, vouched journal.Position
	voucher            clock.Timer
}

// New returns a pipeline that writes to the end of a journal.
func New(options Options) *Pipeline {
	return &Pipeline{
		Options: options, written: options.Journal.End(),
		writeTurn: make(chan struct{}, 1), syncTurn: make(chan struct{}, 1), failed: make(chan struct{}),
	}
}

// Submit gives a ticket its place in the journal. It does no I/O.
func (p *Pipeline) Submit(t *Ticket) *Ticket {
	t.pipeline = p
	p.gatherer.submitted.Add(1)
	t.flushed.Store(false)
	t.written.Store(false)
	t.finished.Store(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		t.finish(p.err)
		return t
	}
	p.queued = append(p.queued, t)
	if s := t.Stream; s != nil && t.Bytes > 0 {
		s.submitted.add(t)
		if s.oldest.IsZero() {
			s.oldest = t.At
		}
	}
	return t
}

// takeQueued takes all that is queued. Like takeReady, it needs the write turn.
func (p *Pipeline) takeQueued() []*Ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.takeFirst(len(p.queued))
}

// takeReady takes the queue up to a ticket, and on to the first whose own waiter has yet to flush it.
func (p *Pipeline) takeReady(own *Ticket) []*Ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := slices.Index(p.queued, own) + 1
	for count < len(p.queued) && !p.queued[count].needsFlush() {
		count++
	}
	return p.takeFirst(count)
}

func (p *Pipeline) unflushedBefore(own *Ticket) (logs []*log.Log) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.queued[:max(slices.Index(p.queued, own), 0)] {
		if t.needsFlush() {
			logs = append(logs, t.Borrowers...)
		}
	}
	return logs
}

// takeFirst needs mu.
func (p *Pipeline) takeFirst(count int) []*Ticket {
	group, rest := p.queued[:count], p.queued[count:]
	p.queued, p.spare = p.spare, nil
	p.queued = append(p.queued, rest...)
	clear(rest)
	return group
}

// relieve writes buffered records to their segments. No commit waits for that, so it takes no turn.
func (p *Pipeline) relieve() {
	if p.Err() != nil {
		return
	}
	if err := p.Store.Relieve(); err != nil {
		p.Fail(err)
	}
}

// writeGroup needs the write turn.
func (p *Pipeline) writeGroup(group []*Ticket) {
	var journalBytes, bytes, unflushedBytes, behindBytes int64
	var behind []*log.Log
	for _, t := range group {
		p.chunks, bytes = append(p.chunks, t.Entry...), bytes+t.Bytes
		if t.needsFlush() {
			p.borrowers, unflushedBytes = append(p.borrowers, t.Borrowers...), unflushedBytes+t.Bytes
		}
		if t.WriteBehind {
			behindBytes += t.Bytes
			for _, mark := range t.Marks {
				behind = append(behind, mark.Log())
			}
		}
	}
	for _, chunk := range p.chunks {
		journalBytes += int64(len(chunk.Bytes))
	}
	err := p.Store.Flush(p.borrowers, unflushedBytes)
	if err == nil {
		err = p.Journal.Write(p.chunks)
	}
	clear(p.chunks)
	p.chunks, p.borrowers = p.chunks[:0], p.borrowers[:0]
	if err != nil {
		p.Fail(err)
	}
	p.settleWritten(group)
	clear(group)
	p.spare = group[:0]

	if p.Err() != nil {
		return
	}
	p.workAhead(behind, behindBytes)
	p.Wrote(journalBytes, max(bytes-journalBytes, 0))
}

// settleWritten commits the tickets of a written group that wait for nothing more.
func (p *Pipeline) settleWritten(group []*Ticket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.written = p.Journal.End()
	for _, t := range group {
		t.written.Store(true)
		s := t.Stream
		if s != nil {
			s.written.add(t)
			for _, l := range t.Borrowers {
				s.owe(l)
			}
		}
		switch {
		case p.err != nil:
			t.finish(p.err)
		case t.Sync:
			p.waiting = append(p.waiting, t)
			if s != nil && len(t.Entry) > 0 && !t.Aloof {
				s.lastWaiting = t
			}
		case s != nil && s.lastWaiting != nil:
			s.lastWaiting.followers = append(s.lastWaiting.followers, t)
		default:
			t.finish(nil)
		}
	}
}

// sync needs the sync turn. It commits every ticket submitted before it.
func (p *Pipeline) sync() {
	p.writeTurn <- struct{}{}
	p.writeGroup(p.takeQueued())
	<-p.writeTurn

	began := p.Clock.Now()
	round := p.beginRound()
	if len(round.tickets) == 0 {
		return
	}
	p.syncs.Add(1)
	if err := p.Store.Sync(round.logs, p.Journal.Sync); err != nil {
		p.Fail(err)
	}
	p.slow.Store(p.Clock.Now().Sub(began) >= promptSync)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.confirm(round.upTo)
	}
	for s, covered := range round.streams {
		s.noteSynced(covered, began)
	}
	for _, t := range round.tickets {
		if s := t.Stream; s != nil && s.lastWaiting == t {
			s.lastWaiting = nil
		}
		t.finish(p.err)
	}
}

// round is what one sync covers.
type round struct {
	tickets []*Ticket
	logs    []*log.Log
	streams map[*Stream]totals
	upTo    journal.Position
}

func (p *Pipeline) beginRound() round {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := round{tickets: p.waiting, upTo: p.written, streams: map[*Stream]totals{}}
	p.waiting = nil
	for _, t := range r.tickets {
		s := t.Stream
		if s == nil {
			continue
		}
		r.streams[s] = s.written
		from := len(r.logs)
		for l := range s.unsynced {
			r.logs = append(r.logs, l)
		}
		clear(s.unsynced)
		slices.SortFunc(r.logs[from:], func(a, b *log.Log) int { return cmp.Compare(a.Partition(), b.Partition()) })
	}
	return r
}

// Barrier finds the place in the journal that a snapshot belongs to. It calls freeze, which must stop all submitting,
// call reached, and let submitting go on. It calls written once all before that point is written, and nothing after.
// The position returned is that of the call to reached, and is synced.
func (p *Pipeline) Barrier(freeze func(reached func()), written func()) (journal.Position, error) {
	var group []*Ticket
	p.writeTurn <- struct{}{}
	freeze(func() { group = p.takeQueued() })
	p.writeGroup(group)
	written()
	position := p.Journal.End()
	p.mu.Lock()
	p.vouched = position // the snapshot takes the place of all before it
	p.mu.Unlock()
	<-p.writeTurn
	return position, p.Submit(&Ticket{Sync: true}).Wait()
}

// Fail stops the pipeline for good. After a failed write or sync, memory is ahead of the disk, and only recovery can
// tell what is true.
func (p *Pipeline) Fail(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return
	}
	p.abandon(fault.New(kerr.KafkaStorageError, "the broker has stopped writing: %w", cause))
	close(p.failed)
}

// abandon needs mu.
func (p *Pipeline) abandon(err error) {
	p.err = err
	for _, t := range slices.Concat(p.waiting, p.queued) {
		t.finish(err)
	}
	p.waiting, p.queued = nil, nil
}

// Failed is closed by Fail.
func (p *Pipeline) Failed() <-chan struct{} { return p.failed }

// Err returns why the pipeline has stopped, if it has.
func (p *Pipeline) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Stop refuses further tickets, and returns once no write to the journal or sync is under way. Waiters write their
// own segments without a turn, so they must have returned before the store is closed.
func (p *Pipeline) Stop() {
	p.syncTurn <- struct{}{}
	p.writeTurn <- struct{}{}
	p.mu.Lock()
	if p.err == nil {
		p.abandon(fault.New(kerr.NotLeaderForPartition, "the broker is shutting down"))
	}
	for _, timer := range []clock.Timer{p.backstop, p.voucher} {
		if timer != nil {
			timer.Stop()
		}
	}
	p.mu.Unlock()
	<-p.writeTurn
	<-p.syncTurn
}

// Syncs returns how many rounds of syncing there have been.
func (p *Pipeline) Syncs() int64 { return p.syncs.Load() }

// SyncsPromptly reports whether a sync could begin now, and the last took less than promptSync.
func (p *Pipeline) SyncsPromptly() bool { return len(p.syncTurn) == 0 && !p.slow.Load() }

// Written returns the end of what has been written to the journal.
func (p *Pipeline) Written() journal.Position {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.written
}
