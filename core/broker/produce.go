package broker

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/batch"
	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/fault"
	"weir/core/log"
	"weir/core/route"
	"weir/core/space"
)

// NoOffset is the base offset of a batch that was not stored whole on the partition it was sent to.
const NoOffset = -1

// ProduceRequest is batches to append. It can be used again once Wait has returned.
type ProduceRequest struct {
	// TransactionalID is empty if the request has none.
	TransactionalID string
	Acks            int16
	AllowZstd       bool
	Topics          []ProduceTopic
	// Loan, if set, holds all the batches' records. The caller ends it after Wait.
	Loan *log.Loan
	// BeforeSlowWork, if set, is called before Produce decompresses, routes, or waits for room to do so.
	BeforeSlowWork func()

	appends []*appending
	broker  *Broker
	began   time.Time
}

// ProduceTopic is one topic's share of a request.
type ProduceTopic struct {
	Name    string
	Batches []ProduceBatch
}

// ProduceBatch is what was sent to one partition, and its outcome.
type ProduceBatch struct {
	Partition int32
	Records   []byte

	Err                                 error
	BaseOffset, LogAppendTime, LogStart int64
}

// appending is one topic's share of a request, on its way from the check to the commit.
type appending struct {
	work route.Work
	// batches has the request's batch for each of the work's lanes.
	batches []*ProduceBatch
	// view is the one that the work was done under.
	view   *topicView
	loan   *log.Loan
	entry  appendEntry
	space  []byte
	ticket commit.Ticket
	// guard has admitted that many bytes to the disk.
	guard    *space.Guard
	admitted int64
	// built, if set, counts the work's footprint.
	built *atomic.Int64
}

var appendings = sync.Pool{New: func() any { return new(appending) }}

// Produce checks, routes and queues a request's batches, and waits for none unless the workspace is short. It changes their
// bytes in place, and holds them until Wait, which must be called, has returned, or with a Loan until that is returned.
func (b *Broker) Produce(s *Session, r *ProduceRequest) {
	refusal := b.authorizeTransactional(s, r)
	r.broker, r.began = b, b.clock.Now()
	for i := range r.Topics {
		sent := &r.Topics[i]
		t, err := b.topicFor(s, access.WriteTopic, sent.Name)
		switch {
		case refusal != nil:
			err = refusal
		case r.Acks < -1 || r.Acks > 1:
			err = fault.New(kerr.InvalidRequiredAcks, "acks is %d, but must be 0, 1 or all", r.Acks)
		case sent.Name == offsetsTopic && !access.IsDenial(err):
			err = errInternalTopic
		}
		for j := range sent.Batches {
			outcome := &sent.Batches[j]
			outcome.Err, outcome.BaseOffset, outcome.LogAppendTime, outcome.LogStart = err, NoOffset, -1, -1
		}
		if err == nil {
			b.produceTo(s, t, r, sent)
		}
	}
}

// prepare checks the batches and splits them by destination, as if none were a retry. It reports whether the work
// fits its site.
func (a *appending) prepare(view *topicView, r *ProduceRequest, sent *ProduceTopic, now time.Time, where site) bool {
	a.work.Reset()
	if where != inHall {
		a.work.BeModest()
	}
	a.view, a.loan, a.batches = view, r.Loan, a.batches[:0]
	millis := now.UnixMilli()
	rules := rulesFor(view.config, r.AllowZstd, millis)
	for i := range sent.Batches {
		outcome := &sent.Batches[i]
		if _, outcome.Err = view.partition(outcome.Partition); outcome.Err == nil {
			outcome.Err = a.work.Add(outcome.Partition, outcome.Records, rules, view.router, millis)
		}
		if outcome.Err == nil {
			a.batches = append(a.batches, outcome)
		} else if errors.Is(outcome.Err, batch.ErrOutgrown) {
			a.work.Undo()
			return false
		}
	}
	refuseMixedProducers(a.work.Lanes)
	a.work.Split(view.config.MaxMessageBytes)
	return true
}

func rulesFor(config *catalog.Config, allowZstd bool, nowMillis int64) batch.Rules {
	return batch.Rules{
		MaxBytes: config.MaxMessageBytes, AllowZstd: allowZstd, LogAppendTime: config.LogAppendTime,
		MaxRecordBytes: config.MaxRecordBytes, RequireKeys: config.Cleanup.Compacts,
		Recompress: config.Compression.Forced, Compression: config.Recompression(),
		MinTimestamp: nowMillis - config.TimestampBeforeMaxMillis,
		MaxTimestamp: nowMillis + min(config.TimestampAfterMaxMillis, math.MaxInt64-nowMillis),
	}
}

// WaitsForSync reports whether Wait will take as long as a sync.
func (r *ProduceRequest) WaitsForSync() bool {
	return slices.ContainsFunc(r.appends, func(a *appending) bool { return a.ticket.Sync })
}

// SyncsPromptly reports whether a request waits for a sync, and its session can afford to read nothing meanwhile.
func (b *Broker) SyncsPromptly(s *Session, r *ProduceRequest) bool {
	// Should the disk stall, unread lanes would pass for drained. Held records may be from the producer's last connection.
	if s.routes || b.usage.heldBytes.Load() > 0 {
		return false
	}
	patient := func(a *appending) bool { return a.ticket.Patient }
	return r.WaitsForSync() && !slices.ContainsFunc(r.appends, patient) && b.pipeline.SyncsPromptly()
}

// Ready reports whether Wait would return at once.
func (r *ProduceRequest) Ready() bool {
	return !slices.ContainsFunc(r.appends, func(a *appending) bool { return !a.ticket.Done() })
}

// Wait returns once every batch is committed or has failed. It may be called from any goroutine.
func (r *ProduceRequest) Wait() {
	r.settle()
	r.broker.meterProduce(r)
}

// Write is the part of Wait that waits for no sync. It writes all earlier requests too.
func (r *ProduceRequest) Write() {
	for _, a := range r.appends {
		a.ticket.Write()
	}
}

// settle waits for the batches that have been queued so far.
func (r *ProduceRequest) settle() {
	for _, a := range r.appends {
		if err := a.ticket.Wait(); err != nil {
			a.refuse(err)
		}
		a.guard.Done(a.admitted)
		a.recycle()
	}
	clear(r.appends)
	r.appends = r.appends[:0]
}

func (a *appending) refuse(err error) {
	for _, outcome := range a.batches {
		outcome.refuse(err)
	}
}

func (a *appending) recycle() {
	a.work.Settle()
	if a.built != nil {
		a.built.Add(-int64(a.work.Footprint()))
	}
	a.view, a.loan, a.guard, a.built = nil, nil, nil, nil
	if a.work.Footprint() <= keptWorkBytes {
		appendings.Put(a)
	}
}

func (p *ProduceBatch) refuse(err error) {
	p.Err, p.BaseOffset, p.LogAppendTime = err, NoOffset, -1
}
