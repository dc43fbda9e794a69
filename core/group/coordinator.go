// Package group coordinates consumer groups and keeps their committed offsets.
//
// The coordinator does no I/O and starts no goroutine. A call that must wait for other members returns a channel, and
// one whose answer must be durable returns a journal.Commit, for the caller to wait on before it tells the client.
//
// Offsets, settings, a classic group's last settled generation and what the members of a managed group hold change only
// by applying entries. A classic rebalance under way lives in memory alone, so a restart takes its group back to the
// generation before it.
package group

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/fault"
	"weir/core/journal"
)

var (
	errClosed    = fault.New(kerr.NotCoordinator, "the broker is shutting down")
	errNoGroupID = fault.New(kerr.InvalidGroupID, "the group id is empty")
)

// Options are what a Coordinator needs from the broker.
type Options struct {
	Clock   clock.Clock
	Journal journal.Writer
	Logger  *slog.Logger
	Limits  catalog.GroupLimits
	// InitialDelay is how long an empty group waits for more members before its first generation.
	InitialDelay time.Duration
	// Changed, if set, is told where offsets or members have changed, sorted by topic. No lock is held.
	Changed func([]Change)
	// KeepsOffsets, if set, says on which topics offsets never expire. It is called with the lock held.
	KeepsOffsets func(topic string) bool
	// Unstage, if set, is told under the lock which of a group's offsets have been deleted, so that no open transaction
	// brings them back. It returns the Commit of what it wrote, or nil.
	Unstage func(groupID string, deleted func(topic catalog.TopicID, partition int32) bool) journal.Commit
	// ReadRights, if set, returns what tells at any later time whether a member may read a topic. Both are called with
	// the lock held.
	ReadRights func(login Login, host string) func(topic string) bool
}

// Change names a group whose offsets or members on a topic have changed.
type Change struct{ Topic, Group string }

// Coordinator holds every group. It is a journal.Part, and is safe for concurrent use.
type Coordinator struct {
	options        Options
	drops          atomic.Uint64 // topics dropped so far: see lockScreened
	membersVersion atomic.Uint64

	sync.Mutex
	groups         map[string]*group
	readings       map[string]map[string]*reading // by topic, then group id
	clients        map[fetchOrigin]map[*consumer]*group
	settings       map[string]catalog.Values // by group id
	topics         map[string]topicShape
	topicNames     map[catalog.TopicID]string
	matching       map[string]*managed // the groups that have patterns, by id
	membersChanged map[string]uint64   // membersVersion at each topic's last change of members
	capture        journal.Capture[share]
	lastWrite      journal.Commit
	changed        []Change // to report once the lock is released
	issuedIDs      uint64
	weight         int // of all groups and settings
	fullLoggedAt   time.Time
	started        bool
	closed         bool
}

// group is what does not depend on how members agree on their assignments.
type group struct {
	id       string
	readings map[string]*reading // by topic
	classic  *classic            // empty while the group is managed
	managed  *managed            // nil unless the group is under the consumer protocol
	weight   int
	total    *int // the coordinator's weight
}

func (g *group) state() State {
	if g.managed != nil {
		return g.managed.state()
	}
	return g.classic.state
}

// halt leaves the group with no timer running and no request waiting.
func (g *group) halt() {
	g.classic.halt()
	if g.managed != nil {
		g.managed.halt()
	}
}

// nothingWritten is the Commit of a call that has nothing to wait for.
type nothingWritten struct{}

func (nothingWritten) Wait() error { return nil }

// New returns a coordinator with no groups. Recover it, call SetTopic for each topic, then call Start.
func New(options Options) *Coordinator {
	return &Coordinator{
		options:        options,
		groups:         map[string]*group{},
		readings:       map[string]map[string]*reading{},
		clients:        map[fetchOrigin]map[*consumer]*group{},
		settings:       map[string]catalog.Values{},
		topics:         map[string]topicShape{},
		topicNames:     map[catalog.TopicID]string{},
		matching:       map[string]*managed{},
		membersChanged: map[string]uint64{},
		lastWrite:      nothingWritten{},
	}
}

// Start gives each recovered member a whole session in which to show that it is still there.
func (c *Coordinator) Start() {
	c.Lock()
	defer c.unlockQuietly()
	c.started = true
	for _, id := range slices.Sorted(maps.Keys(c.groups)) {
		g := c.groups[id].classic
		for _, m := range g.sortedMembers() {
			g.renewSession(m)
		}
		if g.managed != nil {
			g.managed.start()
		}
	}
}

// Close stops every timer and fails the joins and syncs that are waiting. Later changes are refused.
func (c *Coordinator) Close() {
	c.Lock()
	defer c.Unlock()
	c.closed = true
	for _, g := range c.groups {
		g.halt()
	}
}

// unlockAndReport releases the lock, then passes on what changed under it.
func (c *Coordinator) unlockAndReport() {
	changed := c.changed
	c.unlockQuietly()
	if len(changed) > 0 {
		slices.SortFunc(changed, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Group, b.Group)) })
		c.options.Changed(slices.Compact(changed))
	}
}

// unlockQuietly releases the lock for a caller that must not be called back.
func (c *Coordinator) unlockQuietly() {
	c.changed = nil
	c.Unlock()
}

func (c *Coordinator) noteChange(change Change) {
	if c.started && c.options.Changed != nil {
		c.changed = append(c.changed, change)
	}
}

func (c *Coordinator) nowMillis() int64 { return c.options.Clock.Now().UnixMilli() }

// hostOfGuests returns the managed group that answers for an id under the classic protocol, if there is one.
func (c *Coordinator) hostOfGuests(id string) *managed {
	if g := c.groups[id]; g != nil && g.managed != nil && len(g.managed.seats) > 0 && !c.closed {
		return g.managed
	}
	return nil
}

// ensureGroup comes before any change to what is stored of a group, but for its offsets.
func (c *Coordinator) ensureGroup(id string) *group {
	c.capture.Keep(share{group: id}, c.appendShare)
	g := c.groups[id]
	if g == nil {
		g = &group{id: id, readings: map[string]*reading{}, total: &c.weight}
		g.charge(groupBytes + len(id))
		g.classic = newClassic(c, g)
		c.groups[id] = g
	}
	return g
}

// admit makes the checks that every request about membership begins with.
func (c *Coordinator) admit(groupID string) error {
	switch {
	case c.closed:
		return errClosed
	case groupID == "":
		return errNoGroupID
	}
	return nil
}

func errNoGroup(kind *kerr.Error, id string) error {
	return fault.New(kind, "there is no group %q", id)
}

// maxNameBytes is the longest string that the older versions of Kafka's replies can carry.
const maxNameBytes = 1<<15 - 1

func checkNames(names ...string) error {
	for _, name := range names {
		if len(name) > maxNameBytes {
			return fault.New(kerr.InvalidRequest, "a name of %d bytes is over the limit of %d", len(name), maxNameBytes)
		}
	}
	return nil
}
