// Package txn coordinates transactions, and keeps each partition's account of those that are open or aborted.
//
// It does no I/O. A transaction ends in three steps, between which the broker does its part:
//
//	an Ending is handed out   no more records are admitted; the broker syncs those that were
//	Decide                    the outcome is journaled; the broker journals markers and offsets
//	Complete                  one sync then covers the decision and all that follows from it
//
// Only the first step is not durable: a crash there leaves the transaction open, and nobody has been told otherwise.
package txn

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/fault"
	"weir/core/journal"
)

// Producer is one incarnation of a producer.
type Producer struct {
	ID    int64
	Epoch int16
}

// NoProducer stands where there is none.
var NoProducer = Producer{ID: -1, Epoch: -1}

// Caller is who a request claims to come from.
type Caller struct {
	TransactionalID string
	Producer
}

// Lane is a partition as a producer names it. On a routed topic its records may be stored elsewhere.
type Lane struct {
	Topic     catalog.TopicID
	Partition int32
}

func compareLanes(a, b Lane) int {
	return cmp.Or(slices.Compare(a.Topic[:], b.Topic[:]), cmp.Compare(a.Partition, b.Partition))
}

// State is how far a transactional id's latest transaction has come. Its numbers are stored.
type State int8

// The states, by Kafka's names.
const (
	Empty State = iota
	Ongoing
	PrepareCommit
	PrepareAbort
	CompleteCommit
	CompleteAbort
	Dead
)

var stateNames = []string{"Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort", "Dead"}

func (s State) String() string { return stateNames[s] }

// IsStateName reports whether Kafka has a state of that name.
func IsStateName(name string) bool {
	return name == "PrepareEpochFence" || slices.Contains(stateNames, name)
}

// Unfinished reports whether a transaction has begun and is not complete.
func (s State) Unfinished() bool { return s == Ongoing || s == PrepareCommit || s == PrepareAbort }

// Status is all that is known of a transactional id, but for what its transaction holds.
type Status struct {
	Caller
	State         State
	TimeoutMillis int32
	// StartedMillis is when the latest transaction began, or -1.
	StartedMillis int64

	updatedMillis int64
	// previous is the incarnation that may ask for the current one, because nobody else has taken its place.
	previous Producer
	// lost is set if a crash may have cost the latest transaction records.
	lost bool
}

type transaction struct {
	Status
	lanes   map[Lane]struct{}
	groups  map[string]struct{}
	offsets map[GroupLane]Offset
	// weight is about the memory that those three take.
	weight int
	// ending is set while the broker has an Ending for it. It is not stored.
	ending bool
}

// Options are what a Coordinator needs from the broker.
type Options struct {
	Clock   clock.Clock
	Journal journal.Writer
	Logger  *slog.Logger
	// NewID returns a producer id that is journaled ahead of any later entry. The coordinator's lock is held.
	NewID            func() int64
	MaxTimeoutMillis int64
	MaxIDs, MaxBytes int
}

// Coordinator holds every transactional id. It is a journal.Part, and is safe for concurrent use.
type Coordinator struct {
	options Options

	sync.Mutex
	byName     map[string]*transaction
	byProducer map[int64]*transaction
	unfinished map[string]*transaction
	// staged counts the unfinished transactions that have an offset for a group's partition.
	staged    map[GroupLane]int
	capture   journal.Capture[string]
	lastWrite journal.Commit
	// weight is that of all ids and their transactions.
	weight       int
	fullLoggedAt time.Time
}

type nothingWritten struct{}

func (nothingWritten) Wait() error { return nil }

// New returns a coordinator that knows no transactional id. Recover it, then call Resume.
func New(options Options) *Coordinator {
	return &Coordinator{
		options: options, lastWrite: nothingWritten{}, staged: map[GroupLane]int{},
		byName: map[string]*transaction{}, byProducer: map[int64]*transaction{}, unfinished: map[string]*transaction{},
	}
}

var (
	// ErrEnding tells a client to ask again.
	ErrEnding = fault.New(kerr.ConcurrentTransactions, "the transaction is being ended: try again")

	errNoID   = fault.New(kerr.InvalidRequest, "the transactional id is empty")
	errFenced = fault.New(kerr.ProducerFenced, "another producer has taken the transactional id, or the transaction timed out")
	// Stock clients answer this code by aborting and asking for a new epoch, where fencing would be fatal.
	errLost = fault.New(kerr.UnknownProducerID, "the transaction was aborted, because the broker crashed before its records were synced")
)

// find returns the transaction of a caller who holds its id.
func (c *Coordinator) find(caller Caller) (*transaction, error) {
	t := c.byName[caller.TransactionalID]
	switch {
	case caller.TransactionalID == "":
		return nil, errNoID
	case t == nil || t.ID != caller.ID:
		return nil, fault.New(kerr.InvalidProducerIDMapping, "producer %d does not hold transactional id %.200q", caller.ID, caller.TransactionalID)
	}
	return t, t.checkEpoch(caller.Epoch)
}

func (t *transaction) checkEpoch(epoch int16) error {
	switch {
	case epoch == t.Epoch:
		return nil
	case t.lost && epoch == t.previous.Epoch:
		return errLost
	}
	return errFenced
}

func (c *Coordinator) nowMillis() int64 { return c.options.Clock.Now().UnixMilli() }
