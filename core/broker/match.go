package broker

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"weir/core/commit"
	"weir/core/group"
	"weir/core/route"
)

// fetchedTopic is what a session has seen of a topic that it reads.
type fetchedTopic struct {
	partitions int32
	// next is where each partition's next Fetch carries on.
	next map[int32]int64
	// sighted is where each partition's present run of fetches began.
	sighted map[int32]int64
	// reassigned has the partitions whose owners may have changed since their last Fetch.
	reassigned map[int32]bool

	// owners are the members that the session matched at membersVersion, and former those that it matched before.
	owners, former map[int32][]group.Owner
	membersVersion uint64
	clientID       string

	metered meteredGroup
}

func (s *Session) fetchedFrom(t *topic, view *topicView) *fetchedTopic {
	seen := s.fetched[t]
	if seen == nil {
		if s.fetched == nil {
			s.fetched = map[*topic]*fetchedTopic{}
		}
		s.forgetSomeDeleted()
		seen = &fetchedTopic{partitions: view.Partitions, next: map[int32]int64{}, sighted: map[int32]int64{}, reassigned: map[int32]bool{}, former: map[int32][]group.Owner{}}
		s.fetched[t] = seen
	}
	return seen
}

// forgetSomeDeleted looks at a few of the session's topics, at random, so that a client of many pays little for each.
func (s *Session) forgetSomeDeleted() {
	looks := 16
	for t := range s.fetched {
		if t.gone.Load() {
			delete(s.fetched, t)
		}
		if looks--; looks == 0 {
			return
		}
	}
}

// rematch brings up to date which members a session's fetches may come from. A Fetch names no group, so they are found
// by user, address and client id.
func (b *Broker) rematch(s *Session, seen *fetchedTopic, topic string) {
	version := b.groups.MembersVersion()
	if seen.owners != nil && seen.clientID == s.ClientID && (seen.membersVersion == version || !b.groups.MembersChangedSince(topic, seen.membersVersion)) {
		seen.membersVersion = version
		return
	}
	owners := b.groups.Owners(topic, s.Principal, s.Host, s.ClientID)
	for partition := range seen.next {
		seen.reassigned[partition] = true
		for _, was := range seen.owners[partition] {
			if !hasGroup(seen.former[partition], was.Group) {
				seen.former[partition] = append(seen.former[partition], was)
			}
		}
	}
	seen.owners, seen.membersVersion, seen.clientID = owners, version, s.ClientID
}

func hasGroup(owners []group.Owner, id string) bool {
	return slices.ContainsFunc(owners, func(owner group.Owner) bool { return owner.Group == id })
}

// groupsOf appends the groups that a session's Fetch of a partition has to wait for.
//
// A member that has lost the partition, or its place, may still be fetching. So its group counts for as long as the
// connection matches no other, or the member's client is connected and has not been told.
func (b *Broker) groupsOf(groups []string, s *Session, seen *fetchedTopic, partition int32) []string {
	owners := seen.owners[partition]
	for _, owner := range owners {
		groups = append(groups, owner.Group)
	}
	for _, was := range seen.former[partition] {
		if !hasGroup(owners, was.Group) && (len(owners) == 0 || s.mayAttend(was.Group)) {
			groups = append(groups, was.Group)
		}
	}
	return slices.DeleteFunc(groups, b.exempt.MatchString)
}

// exemptGroups matches the names in a list of patterns.
func exemptGroups(patterns string) *regexp.Regexp {
	var choices []string
	for pattern := range strings.SplitSeq(patterns, ",") {
		choices = append(choices, strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(pattern)), `\*`, ".*"))
	}
	return regexp.MustCompile("(?s)^(" + strings.Join(choices, "|") + ")$")
}

// noteStarts records where groups begin to read partitions on which they have no commit, or one that the log has left
// behind. That is done on any topic, since it may be routed later.
func (b *Broker) noteStarts(s *Session, seen *fetchedTopic, t *topic, view *topicView, wanted []FetchPartition) {
	b.rematch(s, seen, view.Name)
	var updates route.Readers
	for i := range wanted {
		f := &wanted[i]
		next, fetched := seen.next[f.Partition]
		p, err := view.partition(f.Partition)
		if (fetched && next == f.Offset && !seen.reassigned[f.Partition]) || err != nil {
			continue
		}
		if offsets := p.log.Offsets(); f.Offset < offsets.Start || f.Offset > offsets.End {
			continue
		}
		seen.next[f.Partition] = f.Offset
		delete(seen.reassigned, f.Partition)
		b.sight(s, &updates, t, view, f, seen.owners[f.Partition], route.Sighting{
			Offset: f.Offset, Skipped: fetched && f.Offset > next, Continues: fetched && f.Offset == next,
			Given: fetched && next != seen.sighted[f.Partition],
		})
		if !fetched || f.Offset != next {
			seen.sighted[f.Partition] = f.Offset
		}
	}
	if len(updates) == 0 {
		return
	}
	var ticket *commit.Ticket
	t.mu.Lock()
	if !t.gone.Load() {
		ticket = b.submitEdit(t, &edit{Of: &t.id, Readers: updates})
	}
	t.mu.Unlock()
	if ticket != nil {
		_ = ticket.Wait() // on a failure the broker stops, and nothing more is read
	}
}

func (b *Broker) sight(s *Session, updates *route.Readers, t *topic, view *topicView, f *FetchPartition, owners []group.Owner, sighting route.Sighting) {
	sighting.Shared = len(owners) > 1
	sighting.Listed = t.listings.use(listing{s.Principal, s.ClientID, f.Partition, f.Offset}, sighting.Shared)
	logStart := view.partitions[f.Partition].log.Offsets().Start
	for _, owner := range owners {
		sighting.Lapsed = b.commitOf(owner.Group, view.Name, f.Partition)
		if sighting.Lapsed >= logStart || b.exempt.MatchString(owner.Group) {
			continue
		}
		t.mu.Lock()
		reader := t.readers[owner.Group]
		t.mu.Unlock()
		sighting.Member, sighting.Generation = owner.MemberID, owner.Generation
		start, changed := reader.Sight(f.Partition, sighting, b.clock.Now())
		if !changed {
			continue
		}
		if _, ok := (*updates)[owner.Group]; !ok {
			updates.Update(owner.Group, route.Reader{})
		}
		(*updates)[owner.Group].Starts[f.Partition] = start
	}
}

// commitOf returns a group's committed offset on a partition, or -1.
func (b *Broker) commitOf(group, topic string, partition int32) int64 {
	if offset, ok := b.groups.Committed(group, topic, partition); ok && offset >= 0 {
		return offset
	}
	return -1
}

// forgetReaders drops what is stored of groups that are gone, or that have committed wherever they began.
func (b *Broker) forgetReaders(t *topic) {
	t.listings.age(b.clock.Now())
	t.mu.Lock()
	readers, oldest := maps.Clone(t.readers), t.history[0].Number
	t.mu.Unlock()
	// Those that stay may be many, so producers wait only for a second look at the others.
	name := t.view.Load().Name
	maps.DeleteFunc(readers, func(id string, reader route.Reader) bool { return b.needsReader(name, id, reader, oldest) })
	if len(readers) == 0 {
		return
	}
	ids := slices.Sorted(maps.Keys(readers))
	t.mu.Lock()
	defer t.mu.Unlock()
	gone := slices.DeleteFunc(ids, func(id string) bool { return b.needsReader(name, id, t.readers[id], t.history[0].Number) })
	if len(gone) > 0 && !t.gone.Load() {
		b.submitEdit(t, &edit{Of: &t.id, ForgetReaders: gone})
	}
}

func (b *Broker) needsReader(topic, id string, reader route.Reader, oldestGeneration int) bool {
	needed := reader.Released > oldestGeneration
	for partition, start := range reader.Starts {
		needed = needed || start.StandsIn(b.commitOf(id, topic, partition))
	}
	return needed && b.groups.Reads(id, topic)
}
