package txn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/fault"
)

// entry sets a transactional id's status, and adds to what its transaction holds. A state that is not unfinished drops
// all that. A snapshot is one entry for each id. Numbers and lengths are varints.
//
//	transactional id, producer id, epoch, state (1 byte), timeout, started, updated
//	previous producer id, epoch, lost (1 byte)
//	lanes    count, then each: topic (16 bytes), partition
//	groups   count, then each: its id
//	offsets  count, then each: group, topic (16 bytes), partition, offset, leader epoch, metadata
//	unstaged count, then each offset to drop: group, topic (16 bytes), partition
type entry struct {
	Status
	lanes    []Lane
	groups   []string
	offsets  []Offset
	unstaged []GroupLane
}

func (e *entry) encode(dst []byte) []byte {
	dst = append(appendProducer(kbin.AppendVarintString(dst, e.TransactionalID), e.Producer), byte(e.State))
	dst = kbin.AppendVarlong(kbin.AppendVarlong(kbin.AppendVarint(dst, e.TimeoutMillis), e.StartedMillis), e.updatedMillis)
	dst = kbin.AppendVarint(kbin.AppendBool(appendProducer(dst, e.previous), e.lost), int32(len(e.lanes)))
	for _, lane := range e.lanes {
		dst = appendLane(dst, lane)
	}
	dst = kbin.AppendVarint(dst, int32(len(e.groups)))
	for _, group := range e.groups {
		dst = kbin.AppendVarintString(dst, group)
	}
	dst = kbin.AppendVarint(dst, int32(len(e.offsets)))
	for _, o := range e.offsets {
		dst = kbin.AppendVarlong(appendLane(kbin.AppendVarintString(dst, o.Group), o.Lane), o.Offset)
		dst = kbin.AppendVarintString(kbin.AppendVarint(dst, o.LeaderEpoch), o.Metadata)
	}
	dst = kbin.AppendVarint(dst, int32(len(e.unstaged)))
	for _, on := range e.unstaged {
		dst = appendLane(kbin.AppendVarintString(dst, on.Group), on.Lane)
	}
	return dst
}

func decodeEntry(r *kbin.Reader) *entry {
	e := &entry{Status: Status{
		Caller: Caller{r.VarintString(), readProducer(r)}, State: State(r.Int8()), TimeoutMillis: r.Varint(),
		StartedMillis: r.Varlong(), updatedMillis: r.Varlong(), previous: readProducer(r), lost: r.Bool(),
	}}
	for range r.VarintArrayLen() {
		e.lanes = append(e.lanes, readLane(r))
	}
	for range r.VarintArrayLen() {
		e.groups = append(e.groups, r.VarintString())
	}
	for range r.VarintArrayLen() {
		e.offsets = append(e.offsets, Offset{GroupLane{r.VarintString(), readLane(r)}, r.Varlong(), r.Varint(), r.VarintString()})
	}
	for range r.VarintArrayLen() {
		e.unstaged = append(e.unstaged, GroupLane{r.VarintString(), readLane(r)})
	}
	return e
}

func appendProducer(dst []byte, p Producer) []byte {
	return kbin.AppendVarint(kbin.AppendVarlong(dst, p.ID), int32(p.Epoch))
}

func appendLane(dst []byte, lane Lane) []byte {
	return kbin.AppendVarint(append(dst, lane.Topic[:]...), lane.Partition)
}

func readProducer(r *kbin.Reader) Producer { return Producer{r.Varlong(), int16(r.Varint())} }
func readLane(r *kbin.Reader) Lane         { return Lane{r.Uuid(), r.Varint()} }

// write stamps an entry with the time, journals it and applies it. Its Commit is left in lastWrite.
func (c *Coordinator) write(e *entry) {
	e.updatedMillis = c.nowMillis()
	c.lastWrite = c.options.Journal.Write(e.encode(make([]byte, 0, 128)))
	c.apply(e)
}

// Apply implements journal.Part.
func (c *Coordinator) Apply(entries []byte) error {
	for r := (&kbin.Reader{Src: entries}); len(r.Src) > 0; {
		e := decodeEntry(r)
		if !r.Ok() || e.State < Empty || e.State > Dead {
			return fmt.Errorf("%w: a stored transaction does not fit its layout", fault.ErrDamaged)
		}
		c.apply(e)
	}
	return nil
}

func (c *Coordinator) apply(e *entry) {
	c.capture.Keep(e.TransactionalID, c.appendTransaction)
	t := c.byName[e.TransactionalID]
	if t == nil {
		t = &transaction{}
		c.byName[e.TransactionalID] = t
		c.weight += idBytes + len(e.TransactionalID)
	} else if t.ID != e.ID {
		delete(c.byProducer, t.ID)
	}
	t.Status, c.byProducer[e.ID] = e.Status, t
	if e.State.Unfinished() {
		c.extend(t, e)
		return
	}
	for on := range t.offsets {
		c.dropOffset(t, on)
	}
	c.charge(t, -t.weight)
	t.lanes, t.groups, t.offsets = nil, nil, nil
	delete(c.unfinished, t.TransactionalID)
	if e.State == Dead {
		c.weight -= idBytes + len(t.TransactionalID)
		delete(c.byName, t.TransactionalID)
		delete(c.byProducer, t.ID)
	}
}

func (c *Coordinator) extend(t *transaction, e *entry) {
	if t.lanes == nil {
		t.lanes, t.groups, t.offsets = map[Lane]struct{}{}, map[string]struct{}{}, map[GroupLane]Offset{}
		c.unfinished[t.TransactionalID] = t
	}
	c.charge(t, t.growthBy(e))
	for _, lane := range e.lanes {
		t.lanes[lane] = struct{}{}
	}
	for _, group := range e.groups {
		t.groups[group] = struct{}{}
	}
	for _, o := range e.offsets {
		if !has(t.offsets, o.GroupLane) {
			c.staged[o.GroupLane]++
		}
		t.offsets[o.GroupLane] = o
	}
	for _, on := range e.unstaged {
		if has(t.offsets, on) {
			c.dropOffset(t, on)
		}
	}
}

func (c *Coordinator) dropOffset(t *transaction, on GroupLane) {
	c.charge(t, -t.offsets[on].weight())
	delete(t.offsets, on)
	if c.staged[on]--; c.staged[on] == 0 {
		delete(c.staged, on)
	}
}

func sortedOffsets(offsets map[GroupLane]Offset) []Offset {
	return slices.SortedFunc(maps.Values(offsets), func(a, b Offset) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), compareLanes(a.Lane, b.Lane))
	})
}

func (t *transaction) asEntry() *entry {
	return &entry{
		Status: t.Status, lanes: slices.SortedFunc(maps.Keys(t.lanes), compareLanes), groups: slices.Sorted(maps.Keys(t.groups)),
		offsets: sortedOffsets(t.offsets),
	}
}

// Freeze implements journal.Part.
func (c *Coordinator) Freeze() func() []byte {
	c.capture.Begin()
	return func() []byte {
		snapshot, _ := c.capture.Finish(nil, c, maps.Keys(c.byName), c.appendTransaction, cmp.Compare)
		return snapshot
	}
}

func (c *Coordinator) appendTransaction(dst []byte, id string) []byte {
	if t := c.byName[id]; t != nil {
		return t.asEntry().encode(dst)
	}
	return dst
}

// Restore implements journal.Part. It is for a new coordinator.
func (c *Coordinator) Restore(snapshot []byte) error { return c.Apply(snapshot) }

// sorted returns the transactions that are wanted, or all of them if that is nil, by id.
func sorted(among map[string]*transaction, wanted func(*transaction) bool) []*transaction {
	var found []*transaction
	for _, t := range among {
		if wanted == nil || wanted(t) {
			found = append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b *transaction) int { return cmp.Compare(a.TransactionalID, b.TransactionalID) })
	return found
}
