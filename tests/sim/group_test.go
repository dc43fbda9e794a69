package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/group"
	"weir/core/vfs"
	"weir/tests/harness/dice"
)

// delivery is a run of records given to a group, with where the group stood on every partition just then.
type delivery struct {
	group       *consumerGroup
	partition   int32
	from, until int64
	passed      map[int32]int64
}

type consumerGroup struct {
	*world
	name, clientID string
	// A group that starts at the latest offset commits only where it has been given records.
	latest, slow bool
	members      []*member
	// zombie has been evicted, and does not know.
	zombie     *member
	generation int32
	// began is where it last started to read without a commit.
	began map[int32]int64
	stale bool
}

type member struct {
	id        string
	session   *broker.Session
	positions map[int32]int64
	read      map[int32]bool // since the last commit
}

func (w *world) addGroup() {
	g := &consumerGroup{world: w, name: fmt.Sprint("group", len(w.groups)), latest: w.random.Chance(1, 4), slow: w.random.Chance(1, 3), began: map[int32]int64{}, stale: true}
	// Groups that start at the beginning may all look alike.
	if g.clientID = g.name; !g.latest && w.random.Chance(1, 2) {
		g.clientID = "default"
	}
	for range 1 + w.random.IntN(3) {
		g.members = append(g.members, &member{})
	}
	w.groups = append(w.groups, g)
}

func (g *consumerGroup) connect(m *member) *broker.Session {
	if m.session == nil {
		m.session = g.broker.Connect("consumers")
		m.session.ClientID = g.clientID
	}
	return m.session
}

func (g *consumerGroup) disconnect() {
	for _, m := range g.members {
		m.session = nil
	}
	g.zombie = nil
}

func (g *consumerGroup) caller(m *member) group.Caller {
	return group.Caller{Group: g.name, Identity: group.Identity{MemberID: m.id}, Generation: g.generation}
}

func (g *consumerGroup) step() {
	m := dice.Pick(g.random, g.members...)
	switch n := g.random.IntN(100); {
	case g.stale || n < 3:
		g.rebalance()
	case n < 6:
		g.evict(m)
	case n < 8 && !g.latest:
		g.rewind()
	case n < 15 && g.zombie != nil:
		g.fetch(g.zombie)
	case n < 25:
		g.stale = g.broker.Heartbeat(g.connect(m), g.caller(m)) != nil
	case n < 70:
		g.fetch(m)
	case !g.slow || n > 95:
		g.commit(m)
	}
}

func (g *consumerGroup) evict(m *member) {
	if m.session == nil || g.broker.Heartbeat(m.session, g.caller(m)) != nil {
		return
	}
	g.fetch(m)
	_, err := g.broker.LeaveGroup(g.admin, g.name, []group.Identity{{MemberID: m.id}})
	if g.stale = true; g.ok(err) {
		if g.zombie != nil {
			g.zombie.session.Close()
		}
		g.zombie = new(*m)
	}
	*m = member{}
}

// together runs a call for each member at once, as each waits for the others.
func (g *consumerGroup) together(call func(ctx context.Context, i int, m *member)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer synctest.Wait()
	defer cancel()
	for i, m := range g.members {
		g.connect(m)
		go call(ctx, i, m)
		synctest.Wait()
	}
}

func (g *consumerGroup) rebalance() {
	g.stale = true
	for _, m := range g.members {
		if g.fetch(m); g.latest || g.random.Chance(1, 2) {
			g.commit(m)
		}
	}
	if g.crashed != nil || !g.join() {
		return
	}
	committed := g.committed()
	for _, m := range g.members {
		for partition := range m.positions {
			offset, ok := committed[partition]
			if !ok {
				offset = g.reset(m, partition)
			}
			m.positions[partition] = offset
		}
	}
	g.stale = false
	for _, m := range g.members {
		g.fetch(m)
	}
}

// reset finds where to start on a partition that has no commit.
func (g *consumerGroup) reset(m *member, partition int32) int64 {
	query := broker.OffsetQuery{Topic: topic, Partition: partition, LeaderEpoch: -1, Timestamp: -2}
	if g.latest {
		query.Timestamp = -1
	}
	found, err := g.broker.ListOffset(m.session, query)
	g.ok(err)
	g.began[partition] = found.Offset
	return found.Offset
}

// join makes one generation of the model's members.
func (g *consumerGroup) join() bool {
	described, _ := g.broker.DescribeGroup(g.admin, g.name) // a group that does not exist has no members
	g.tick++
	for _, m := range g.members {
		if !slices.ContainsFunc(described.Members, func(known group.Member) bool { return known.MemberID == m.id }) {
			_, _ = g.broker.LeaveGroup(g.admin, g.name, []group.Identity{{MemberID: m.id}}) // in case it was promised a place
			m.id = ""
			m.id = g.joinAs(context.Background(), m).MemberID
		}
	}
	for _, known := range described.Members {
		if !slices.ContainsFunc(g.members, func(m *member) bool { return m.id == known.MemberID }) {
			_, _ = g.broker.LeaveGroup(g.admin, g.name, []group.Identity{known.Identity})
		}
	}
	joined := make([]group.JoinResult, len(g.members))
	g.together(func(ctx context.Context, i int, m *member) { joined[i] = g.joinAs(ctx, m) })
	g.generation = joined[0].Generation
	if slices.ContainsFunc(joined, func(j group.JoinResult) bool { return j.Err != nil || j.Generation != g.generation }) {
		return false
	}
	return g.assign(joined[0].Leader)
}

func (g *consumerGroup) joinAs(ctx context.Context, m *member) group.JoinResult {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}, UserData: fmt.Append(nil, g.tick)}
	return g.broker.JoinGroup(ctx, g.connect(m), group.JoinRequest{Group: g.name, ProtocolType: "consumer", RequireMemberID: true, Profile: group.Profile{
		Identity: group.Identity{MemberID: m.id}, SessionTimeout: 20 * time.Minute, RebalanceTimeout: 20 * time.Minute,
		Protocols: []group.Protocol{{Name: "any", Metadata: subscription.AppendTo(nil)}},
	}})
}

func (g *consumerGroup) assign(leader string) bool {
	for _, m := range g.members {
		m.positions, m.read = map[int32]int64{}, map[int32]bool{}
	}
	for partition := range g.partitions() {
		dice.Pick(g.random, g.members...).positions[partition] = 0
	}
	assignments := map[string][]byte{}
	for _, m := range g.members {
		owned := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: slices.Sorted(maps.Keys(m.positions))}}}
		assignments[m.id] = owned.AppendTo(nil)
	}
	m := g.members[slices.IndexFunc(g.members, func(m *member) bool { return m.id == leader })]
	synced := g.broker.SyncGroup(context.Background(), m.session, group.SyncRequest{Caller: g.caller(m), Assignments: assignments})
	for _, m := range g.members {
		if synced.Err == nil {
			synced = g.broker.SyncGroup(context.Background(), m.session, group.SyncRequest{Caller: g.caller(m)})
		}
	}
	if synced.Err != nil {
		for _, m := range g.members {
			m.positions = nil
		}
	}
	return synced.Err == nil
}

func (g *consumerGroup) committed() map[int32]int64 {
	offsets := map[int32]int64{}
	topics, _ := g.broker.FetchOffsets(g.admin, g.name, nil) // after a crash, nothing more is fetched
	for _, t := range topics {
		for _, p := range t.Partitions {
			offsets[p.Partition] = p.Offset
		}
	}
	return offsets
}

func (g *consumerGroup) commit(m *member) {
	var offsets []group.PartitionOffset
	for _, partition := range slices.Sorted(maps.Keys(m.read)) {
		offsets = append(offsets, group.PartitionOffset{Partition: partition, Position: group.Position{Offset: m.positions[partition]}})
	}
	if len(offsets) == 0 {
		return
	}
	err := g.broker.CommitOffsets(g.connect(m), group.CommitRequest{Caller: g.caller(m), Topics: []group.TopicOffsets{{Topic: topic, Partitions: offsets}}})
	g.logf("%s commits %v: %v", g.name, offsets, err)
	if g.stale = g.stale || err != nil; err == nil {
		clear(m.read)
	}
}

// rewind commits the beginning, so that the group reads everything again.
func (g *consumerGroup) rewind() {
	for _, m := range g.members {
		for partition := range m.positions {
			m.positions[partition], m.read[partition] = 0, true
		}
		g.commit(m)
	}
}

func (g *consumerGroup) fetch(m *member) {
	if len(m.positions) == 0 || g.crashed != nil {
		return
	}
	request := broker.FetchRequest{MaxBytes: 1 << 20, Topics: []broker.FetchTopic{{Name: topic}}}
	for _, partition := range slices.Sorted(maps.Keys(m.positions)) {
		request.Topics[0].Partitions = append(request.Topics[0].Partitions,
			broker.FetchPartition{Partition: partition, Offset: m.positions[partition], MaxBytes: 100 << g.random.IntN(8), LeaderEpoch: -1})
	}
	passed := maps.Clone(g.began)
	maps.Copy(passed, g.committed())
	g.broker.Fetch(context.Background(), g.connect(m), &request)
	defer request.Release()
	for _, f := range request.Topics[0].Partitions {
		if errors.Is(f.Err, kerr.NotLeaderForPartition) || !g.ok(f.Err) || g.crashed != nil {
			continue
		}
		next := f.Offset
		for _, b := range g.batchesOf(&f) {
			next = b.LastOffset() + 1
		}
		if next > f.Offset && g.crashed == nil {
			g.logf("%s is given %d..%d of partition %d, having passed %v", g.name, f.Offset, next, f.Partition, passed)
			g.fetches = append(g.fetches, delivery{group: g, partition: f.Partition, from: f.Offset, until: next, passed: passed})
			m.positions[f.Partition], m.read[f.Partition] = next, true
		}
	}
	if waits, _ := g.broker.Handoffs(g.admin, topic); len(waits) > 0 {
		g.tally.handoffWaits++
	}
}

func (w *world) batchesOf(f *broker.FetchPartition) (batches []batch.Batch) {
	data := f.Records.Bytes
	if data == nil && f.Records.Length > 0 {
		data = make([]byte, f.Records.Length)
		err := f.Records.WithFile(func(file vfs.File) error {
			_, err := file.ReadAt(data, f.Records.Position)
			return err
		})
		if !w.ok(err) {
			return nil
		}
	}
	for len(data) > 0 {
		b := batch.Batch(data[:batch.Batch(data).Size()])
		if !b.Intact() {
			w.fatalf("partition %d served a damaged batch", f.Partition)
		}
		batches, data = append(batches, b), data[len(b):]
	}
	return batches
}

// drain reads and commits until the group is at the end of every partition. Groups that look alike wait for each other.
func (g *consumerGroup) drain() {
	for _, other := range g.groups {
		if other.zombie != nil {
			other.zombie.session.Close()
			other.zombie = nil
		}
	}
	g.stale = true
	for range 400 {
		for _, other := range g.groups {
			if other == g || other.clientID == g.clientID {
				other.readAndCommit()
			}
		}
		ends := g.describe().Partitions
		if !g.stale && !slices.ContainsFunc(g.members, func(m *member) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(m.positions)), func(p int32) bool { return m.positions[p] < ends[p].End })
		}) {
			return
		}
		g.pass(100 * time.Millisecond)
	}
	waits, _ := g.broker.Handoffs(g.admin, topic)
	g.fatalf("%s keeps committing, but is stuck: %+v", g.name, waits)
}

func (g *consumerGroup) readAndCommit() {
	owned := 0
	for _, m := range g.members {
		owned += len(m.positions)
	}
	if g.stale || owned < int(g.partitions()) {
		g.rebalance()
	}
	for _, m := range g.members {
		g.fetch(m)
		g.commit(m)
	}
}
