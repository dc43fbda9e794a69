package txn

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/journal"
)

// GroupLane is a partition as one group reads it.
type GroupLane struct {
	Group string
	Lane
}

// Offset is what a group is to have committed if a transaction commits.
type Offset struct {
	GroupLane
	Offset      int64
	LeaderEpoch int32
	Metadata    string
}

// AddLanes lets a producer's transaction write to lanes, and begins one if none is open.
func (c *Coordinator) AddLanes(caller Caller, lanes []Lane) (journal.Commit, error) {
	return c.add(caller, entry{lanes: slices.Compact(slices.SortedFunc(slices.Values(lanes), compareLanes))})
}

// AddGroup lets a producer's transaction commit a group's offsets, and begins one if none is open.
func (c *Coordinator) AddGroup(caller Caller, group string) (journal.Commit, error) {
	if len(group) > maxNameBytes {
		return nil, fault.New(kerr.InvalidRequest, "a group id of %d bytes is over the limit of %d", len(group), maxNameBytes)
	}
	return c.add(caller, entry{groups: []string{group}})
}

func (c *Coordinator) add(caller Caller, e entry) (journal.Commit, error) {
	c.Lock()
	defer c.Unlock()
	t, err := c.find(caller)
	if err != nil {
		return nil, err
	}
	if t.ending {
		return nil, ErrEnding
	}
	e.lanes = slices.DeleteFunc(e.lanes, func(lane Lane) bool { return has(t.lanes, lane) })
	e.groups = slices.DeleteFunc(e.groups, func(group string) bool { return has(t.groups, group) })
	if err := c.roomFor(t.growthBy(&e)); err != nil {
		return nil, err
	}
	if e.Status = t.Status; t.State != Ongoing {
		e.State, e.StartedMillis, e.lost = Ongoing, c.nowMillis(), false
	}
	if t.State != Ongoing || len(e.lanes)+len(e.groups) > 0 {
		c.write(&e)
	}
	return c.lastWrite, nil
}

func has[Key comparable, Value any](set map[Key]Value, key Key) bool {
	_, ok := set[key]
	return ok
}

// Stage keeps offsets until the transaction ends. With none, it only checks that it would take some.
func (c *Coordinator) Stage(caller Caller, group string, offsets []Offset) (journal.Commit, error) {
	c.Lock()
	defer c.Unlock()
	t, err := c.find(caller)
	switch {
	case err != nil:
		return nil, asWriteError(err)
	case t.ending || !has(t.groups, group):
		return nil, fault.New(kerr.InvalidTxnState, "group %.200q is not part of an open transaction of producer %d", group, caller.ID)
	case len(offsets) > 0:
		latest := map[GroupLane]Offset{}
		for _, o := range offsets {
			latest[o.GroupLane] = o
		}
		e := &entry{Status: t.Status, offsets: sortedOffsets(latest)}
		if err := c.roomFor(t.growthBy(e)); err != nil {
			return nil, err
		}
		c.write(e)
	}
	return c.lastWrite, nil
}

// Unstage drops those of a group's staged offsets that have been deleted. It returns nil if there are none. A transaction
// that is already ending keeps its own, and so counts as having come after the deletion.
func (c *Coordinator) Unstage(group string, deleted func(topic catalog.TopicID, partition int32) bool) (written journal.Commit) {
	c.Lock()
	defer c.Unlock()
	for _, t := range sorted(c.unfinished, func(t *transaction) bool { return !t.ending && has(t.groups, group) }) {
		e := &entry{Status: t.Status}
		for _, o := range sortedOffsets(t.offsets) {
			if o.Group == group && deleted(o.Topic, o.Partition) {
				e.unstaged = append(e.unstaged, o.GroupLane)
			}
		}
		if len(e.unstaged) > 0 {
			c.write(e)
			written = c.lastWrite
		}
	}
	return written
}

// Staged reports whether an unfinished transaction may yet change a group's offset.
func (c *Coordinator) Staged(on GroupLane) bool {
	c.Lock()
	defer c.Unlock()
	return c.staged[on] > 0
}

// Admit says whether a transactional batch may be appended. The caller holds its topic's lock from here to the append,
// so whoever takes that lock with an Ending in hand comes after every batch of the transaction.
func (c *Coordinator) Admit(p Producer, lane Lane) error {
	c.Lock()
	defer c.Unlock()
	t := c.byProducer[p.ID]
	if t == nil {
		return fault.New(kerr.InvalidProducerIDMapping, "the batch is transactional, but producer %d holds no transactional id", p.ID)
	}
	if err := t.checkEpoch(p.Epoch); err != nil {
		return asWriteError(err)
	}
	if t.ending || !has(t.lanes, lane) {
		return fault.New(kerr.InvalidTxnState, "partition %d is not part of an open transaction of producer %d", lane.Partition, p.ID)
	}
	return nil
}

// asWriteError gives fencing the code that it has in the replies to writes of records and offsets.
func asWriteError(err error) error {
	if errors.Is(err, kerr.ProducerFenced) {
		return fault.New(kerr.InvalidProducerEpoch, "%v", err)
	}
	return err
}
