// Package broker puts the core's parts in sequence. Each operation that a client can ask for is one method here.
//
// Locks are taken in this order: modules.sharing or checkpointer.mu, the pipeline's turns, topicSet.edits, a topic's
// mu, those of the other parts as Broker.parts has them, the pipeline's mu, a log's. No lock after the turns is held
// while waiting for a sync, though the last round of a survey reads the log's newest records under edits and its
// topic's mu.
package broker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"regexp"
	"runtime"
	"sync/atomic"
	"time"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/commit"
	"weir/core/group"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/policy"
	"weir/core/producer"
	"weir/core/quota"
	"weir/core/txn"
	"weir/core/vfs"
)

// Options are what a broker is made from.
type Options struct {
	FS      vfs.FS
	Clock   clock.Clock
	Plugins policy.Host
	Logger  *slog.Logger
	Limits  catalog.Limits
	Tuning  Tuning
	// Secured denies a session whatever the ACLs do not allow it. Otherwise every session may do anything.
	Secured bool
}

// Tuning holds the sizes that only tests change, to meet rare events often. A zero field takes its default.
type Tuning struct {
	JournalFileBytes int64
	// A checkpoint is due after CheckpointBytes of journal, or CheckpointEvery.
	CheckpointBytes int64
	CheckpointEvery time.Duration
	// BufferBytes bounds the journaled batches that wait in memory for their segments.
	BufferBytes int64
	// BuiltBytes bounds the rebuilt and recompressed batches that wait for their commit, over all requests.
	BuiltBytes int64
	// HeldBytes bounds the held records of all topics together. Past it, they are let go as a full topic's are.
	HeldBytes int64
	// A batch of DirectBytes or more goes straight to its segment. One whose commit waits for a sync must reach
	// DurableDirectBytes, since its segment then needs a sync of its own.
	DirectBytes, DurableDirectBytes int
	// A journaled batch of LentBytes or more may wait for its segment in the request's own memory.
	LentBytes int
	// Parallelism is how many files are written or synced at once. At 1, the core starts no goroutine.
	Parallelism int
	// DropHashBits makes keys collide in the tables of homes.
	DropHashBits uint8
	// Random is where ids come from.
	Random io.Reader
}

func (t Tuning) withDefaults() Tuning {
	t.JournalFileBytes = cmp.Or(t.JournalFileBytes, journal.DefaultFileBytes)
	t.CheckpointBytes = cmp.Or(t.CheckpointBytes, 256<<20)
	t.CheckpointEvery = cmp.Or(t.CheckpointEvery, time.Minute)
	t.BufferBytes = cmp.Or(t.BufferBytes, 128<<20)
	t.BuiltBytes, t.HeldBytes = cmp.Or(t.BuiltBytes, 256<<20), cmp.Or(t.HeldBytes, 512<<20)
	t.DirectBytes = cmp.Or(t.DirectBytes, 4<<10)
	t.DurableDirectBytes = cmp.Or(t.DurableDirectBytes, 128<<10)
	t.LentBytes = cmp.Or(t.LentBytes, uncopiedBytes)
	t.Parallelism = cmp.Or(t.Parallelism, 16)
	t.Random = cmp.Or(t.Random, rand.Reader)
	return t
}

// The owners of journal entries. Their numbers are stored.
const (
	ownerTopics       journal.Owner = 1
	ownerProducerIDs  journal.Owner = 2
	ownerGroups       journal.Owner = 3
	ownerTransactions journal.Owner = 4
	ownerQuotas       journal.Owner = 6
	ownerAccess       journal.Owner = 7
)

type ownedPart struct {
	owner journal.Owner
	journal.Part
}

// Broker is one data directory, served.
type Broker struct {
	fs     vfs.FS
	clock  clock.Clock
	logger *slog.Logger
	limits catalog.Limits
	tuning Tuning
	lock   io.Closer
	// pins is fs. It keeps the files of the backups under way.
	pins *vfs.Pins
	// exempt matches the groups that never wait at a handoff.
	exempt *regexp.Regexp

	store    *log.Store
	journal  *journal.Journal
	pipeline *commit.Pipeline
	salt     uint32

	// parts are in the order of their locks.
	parts        []ownedPart
	topics       *topicSet
	groups       *group.Coordinator
	transactions *txn.Coordinator
	producerIDs  *producer.IDs
	access       *access.Store
	secured      bool
	quotas       *quota.Store

	modules     *modules
	disk        disk
	checkpoints checkpointer
	tasks       tasks
	meters      meters
	workspace   workspace
	usage       usage
	// copiedBytes is what all Fetches hold in copies, beyond their first keptSpaceBytes.
	copiedBytes atomic.Int64
	sessions    sessions
	// largeSurveys has an element for each that is in its first round.
	largeSurveys chan struct{}
	// watchingTimeouts is set while a look at the open transactions is scheduled.
	watchingTimeouts atomic.Bool
}

// Open claims a data directory, recovers what it holds and starts serving it.
func Open(options Options) (*Broker, error) {
	pins := vfs.NewPins(options.FS)
	b := &Broker{
		fs: pins, pins: pins, clock: options.Clock, logger: options.Logger, limits: options.Limits, secured: options.Secured,
		tuning: options.Tuning.withDefaults(), exempt: exemptGroups(options.Limits.HandoffExemptGroups),
	}
	if err := checkFormat(b.fs); err != nil {
		return nil, err
	}
	var err error
	if b.lock, err = b.fs.Lock(); err != nil {
		return nil, err
	}
	if err := b.fitDisk(); err != nil {
		return nil, errors.Join(err, b.lock.Close())
	}
	b.assemble(options.Plugins)
	if err := b.recover(); err != nil {
		b.tasks.stop()
		return nil, errors.Join(err, b.release())
	}
	b.accountRecovered()
	b.startGroups()
	b.startSampling()
	b.tasks.every(b.tuning.CheckpointEvery, b.checkpointIfChanged)
	b.tasks.every(b.limits.RetentionCheckEvery, b.sweep)
	b.tasks.every(b.limits.CompactionCheckEvery, b.compactAll)
	return b, nil
}

func (b *Broker) assemble(host policy.Host) {
	const defaultOpenFiles = 256
	b.tasks.clock, b.largeSurveys = b.clock, make(chan struct{}, mostLargeSurveys)
	b.workspace.benches = make(chan struct{}, max(leastBenches, runtime.GOMAXPROCS(0)))
	b.sessions.last.Store(b.clock.Now().UnixNano())
	b.sessions.attending = map[attendance]int{}
	b.store = log.NewStore(log.Options{
		FS: b.disk.vital, OpenFiles: cmp.Or(b.limits.OpenFiles, defaultOpenFiles),
		BufferBytes: b.tuning.BufferBytes, Parallelism: b.tuning.Parallelism, Background: b.tasks.repeat,
		OnDamage: func(cause error) {
			b.logger.Error("a partition is out of service until `weir data repair` is run", "cause", cause)
		},
	})
	b.modules = newModules(b.fs, host)
	b.topics = newTopicSet(b.store)
	b.transactions = b.newTransactions()
	b.groups = group.New(group.Options{
		Clock: b.clock, Journal: partWriter{b, ownerGroups}, Logger: b.logger,
		Limits: b.limits.Groups, InitialDelay: b.limits.GroupInitialDelay, Changed: b.groupsChanged, KeepsOffsets: b.isQueue,
		Unstage:    b.transactions.Unstage,
		ReadRights: b.readRights,
	})
	b.producerIDs = producer.NewIDs(partWriter{b, ownerProducerIDs})
	b.access = access.NewStore(partWriter{b, ownerAccess})
	b.quotas = quota.NewStore(partWriter{b, ownerQuotas})
	b.parts = []ownedPart{
		{ownerTopics, b.topics}, {ownerGroups, b.groups}, {ownerTransactions, b.transactions},
		{ownerProducerIDs, journal.Small(b.producerIDs)}, {ownerQuotas, journal.Small(b.quotas)}, {ownerAccess, journal.Small(b.access)},
	}
}

// partWriter is the journal.Writer of one part.
type partWriter struct {
	broker *Broker
	owner  journal.Owner
}

func (w partWriter) Write(entry []byte) journal.Commit {
	return w.broker.pipeline.SubmitDurable(&commit.Ticket{Entry: commit.Entry(w.owner, entry)})
}

// Close stores a last checkpoint, so that the next start has nothing to replay. No request may be in flight.
func (b *Broker) Close() error {
	b.groups.Close()
	for _, t := range b.topics.all() {
		t.abandonChanges()
	}
	b.tasks.stop()
	err := b.pipeline.Err()
	if err == nil {
		err = b.checkpoint(true)
	}
	return errors.Join(err, b.release())
}

func (b *Broker) release() error {
	var err error
	if b.pipeline != nil {
		b.pipeline.Stop()
		err = b.journal.Close()
	}
	for _, t := range b.topics.all() {
		t.view.Load().policies.closeExcept(policies{})
	}
	b.store.Close()
	return errors.Join(err, b.lock.Close())
}

// Failed is closed when a write or a sync has failed. The broker then takes no more writes, and should be restarted.
func (b *Broker) Failed() <-chan struct{} { return b.pipeline.Failed() }

// Err returns why the broker has failed, if it has.
func (b *Broker) Err() error {
	select {
	case <-b.Failed():
		return b.pipeline.Err()
	default:
		return nil
	}
}

// ClusterID returns the id that the data directory was given when it was made.
func (b *Broker) ClusterID() string { return b.topics.clusterID }

// Limits returns the broker-wide settings.
func (b *Broker) Limits() catalog.Limits { return b.limits }

func (b *Broker) nowMillis() int64 { return b.clock.Now().UnixMilli() }

func (b *Broker) randomID() (id [16]byte) {
	// Kafka's tools take an id whose base64 form starts with a dash for a flag.
	for id == [16]byte{} || id[0]>>2 == 62 {
		if _, err := io.ReadFull(b.tuning.Random, id[:]); err != nil {
			panic(err)
		}
	}
	return id
}
