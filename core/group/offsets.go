package group

import (
	"cmp"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// MaxMetadataLength is how many characters may go with a committed offset: Kafka's default.
const MaxMetadataLength = 4096

// maxTopicBytes is the longest name that a topic can have.
const maxTopicBytes = 249

var (
	errNoPartition  = fault.New(kerr.UnknownTopicOrPartition, "there is no such topic or partition")
	errLongMetadata = fault.New(kerr.OffsetMetadataTooLarge, "an offset's metadata is over the limit of %d characters", MaxMetadataLength)
	errSubscribed   = fault.New(kerr.GroupSubscribedToTopic, "a member of the group subscribes to the topic: stop it first")
)

// Position is how far a group has read in a partition.
type Position struct {
	Offset      int64
	LeaderEpoch int32
	Metadata    string
}

// NoPosition stands where a group has committed nothing.
var NoPosition = Position{Offset: -1, LeaderEpoch: -1}

// TopicOffsets is one topic of a request about offsets. The answers are written into it.
type TopicOffsets struct {
	Topic      string
	Partitions []PartitionOffset
}

// PartitionOffset is one partition of a request about offsets.
type PartitionOffset struct {
	Partition int32
	Position
	Err error
}

type storedOffset struct {
	Position
	committedMillis int64
	retentionMillis int64 // 0: as long as the broker keeps offsets
}

// Exists reports whether a partition exists. It is called with no lock held.
type Exists func(topic string, partition int32) bool

// CommitRequest stores offsets. A caller outside the group has no Identity and a negative Generation.
type CommitRequest struct {
	Caller
	Retention time.Duration // stored with the offsets if positive
	Topics    []TopicOffsets
	// PredatesEpochs marks a version of the request whose sender cannot be told of a stale member epoch.
	PredatesEpochs bool
}

// Commit stores the offsets that it can, and sets Err on the other partitions. An error that it returns is that of
// every partition without its own. If the group is missing and the caller is a member, it is GROUP_ID_NOT_FOUND.
func (c *Coordinator) Commit(request CommitRequest, exists Exists) (journal.Commit, error) {
	c.lockScreened(request.Topics, exists)
	defer c.unlockAndReport()
	if err := c.admitCommit(request); err != nil {
		return nil, err
	}
	stamp := storedOffset{committedMillis: c.nowMillis(), retentionMillis: max(request.Retention.Milliseconds(), 0)}
	accepted := accept(request.Topics, stamp, checkMetadata)
	if err := c.roomForOffsets(request.Group, accepted); err != nil {
		return nil, err
	}
	if len(accepted) > 0 {
		c.write(encodeOffsets(request.Group, accepted))
	}
	return c.lastWrite, nil
}

func checkMetadata(_ string, p PartitionOffset) error {
	if utf8.RuneCountInString(p.Metadata) > MaxMetadataLength {
		return errLongMetadata
	}
	return nil
}

// lockScreened refuses the partitions that do not exist, and takes the lock. It looks again if a topic was dropped in
// between: an offset stored after the drop would be inherited by the next topic of that name.
func (c *Coordinator) lockScreened(topics []TopicOffsets, exists Exists) {
	for {
		drops := c.drops.Load()
		for _, t := range topics {
			for i, p := range t.Partitions {
				if p.Err == nil && (len(t.Topic) > maxTopicBytes || !exists(t.Topic, p.Partition)) {
					t.Partitions[i].Err = errNoPartition
				}
			}
		}
		c.Lock()
		if c.drops.Load() == drops {
			return
		}
		c.Unlock()
	}
}

// accept sets Err where check objects, and returns the partitions that are left without an error.
func accept(topics []TopicOffsets, stamp storedOffset, check func(topic string, p PartitionOffset) error) []storedTopic {
	var accepted []storedTopic
	for _, t := range topics {
		partitions := make([]storedPartition, 0, len(t.Partitions))
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if p.Err == nil {
				p.Err = check(t.Topic, *p)
			}
			if p.Err == nil {
				stamp.Position = p.Position
				partitions = append(partitions, storedPartition{p.Partition, stamp})
			}
		}
		if len(partitions) > 0 {
			accepted = append(accepted, storedTopic{t.Topic, partitions})
		}
	}
	return accepted
}

func (c *Coordinator) admitCommit(request CommitRequest) error {
	caller, g := request.Caller, c.groups[request.Group]
	switch {
	case c.closed:
		return errClosed
	case g != nil && g.managed != nil:
		return g.managed.admitCommit(request)
	case g != nil:
		return g.classic.admitCommit(caller)
	case caller.Generation >= 0:
		return errNoGroup(kerr.GroupIDNotFound, caller.Group)
	}
	return cmp.Or(checkNames(caller.Group), c.roomForGroup(caller.Group))
}

// admitCommit takes a commit from anyone while the group is empty, and otherwise from its members, as a heartbeat too.
func (g *classic) admitCommit(caller Caller) error {
	if caller.Generation < 0 && g.state == Empty {
		return nil
	}
	m, err := g.findCurrent(caller)
	if err != nil {
		return err
	}
	if g.state == CompletingRebalance {
		return errRebalancing
	}
	g.renewSession(m)
	return nil
}

// offsetsOn returns the group's offsets on a topic. A nil group has none.
func (g *group) offsetsOn(topic string) map[int32]storedOffset {
	if g == nil || g.readings[topic] == nil {
		return nil
	}
	return g.readings[topic].offsets
}

// Committed returns the offset that a group last committed on a partition, even if it is still on its way to the disk.
func (c *Coordinator) Committed(group, topic string, partition int32) (offset int64, ok bool) {
	c.Lock()
	defer c.Unlock()
	stored, ok := c.groups[group].offsetsOn(topic)[partition]
	return stored.Offset, ok
}

// Offsets fills in the Position of each partition in topics, and returns them. For nil it returns all that the group
// has committed, sorted.
func (c *Coordinator) Offsets(groupID string, topics []TopicOffsets) ([]TopicOffsets, journal.Commit) {
	c.Lock()
	defer c.Unlock()
	g := c.groups[groupID]
	if topics == nil && g != nil {
		return g.allOffsets(), c.lastWrite
	}
	for _, t := range topics {
		offsets := g.offsetsOn(t.Topic)
		for i, p := range t.Partitions {
			t.Partitions[i].Position = NoPosition
			if stored, ok := offsets[p.Partition]; ok {
				t.Partitions[i].Position = stored.Position
			}
		}
	}
	return topics, c.lastWrite
}

func (g *group) allOffsets() []TopicOffsets {
	var topics []TopicOffsets
	for _, t := range g.storedTopics() {
		partitions := make([]PartitionOffset, len(t.partitions))
		for i, p := range t.partitions {
			partitions[i] = PartitionOffset{Partition: p.partition, Position: p.Position}
		}
		topics = append(topics, TopicOffsets{Topic: t.topic, Partitions: partitions})
	}
	return topics
}

func (g *group) storedTopics() []storedTopic {
	var topics []storedTopic
	for _, topic := range slices.Sorted(maps.Keys(g.readings)) {
		if stored := g.storedOn(topic); len(stored.partitions) > 0 {
			topics = append(topics, stored)
		}
	}
	return topics
}

func (g *group) storedOn(topic string) storedTopic {
	offsets := g.offsetsOn(topic)
	partitions := make([]storedPartition, 0, len(offsets))
	for _, partition := range slices.Sorted(maps.Keys(offsets)) {
		partitions = append(partitions, storedPartition{partition, offsets[partition]})
	}
	return storedTopic{topic, partitions}
}
