package broker

// A Fetch names no group. Where the members of several groups share an address and a client id, as they do on clients'
// defaults, a session is counted for one only once all the others are ruled out.

import (
	"cmp"
	"slices"
	"sync"

	"weir/core/group"
)

// fetchesBetweenTries keeps a session whose group cannot be told from asking the coordinator at every Fetch. A try
// costs as much as there are candidates, so with more of those it waits for as many fetches.
const fetchesBetweenTries = 8

// fetcher is the member that a session's fetches of a topic count for.
type fetcher struct{ group, memberID string }

func fetcherOf(owner group.Owner) fetcher { return fetcher{owner.Group, owner.MemberID} }

// meteredGroup is a session's fetcher, if it has one. That is looked for again when the groups' members change, or the
// count of fetched partitions.
type meteredGroup struct {
	fetcher
	version    uint64
	partitions int
	// unmetered counts the fetches since the last try.
	unmetered int
}

// fetchers has the open sessions that count for each member on a topic, with partitions that they fetch.
type fetchers struct {
	mu       sync.Mutex // taken last
	sessions map[fetcher]map[*fetchedTopic][]int32
}

func (f *fetchers) add(seen *fetchedTopic, wanted []FetchPartition) {
	partitions := make([]int32, len(wanted))
	for i := range wanted {
		partitions[i] = wanted[i].Partition
	}
	slices.Sort(partitions)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sessions == nil {
		f.sessions = map[fetcher]map[*fetchedTopic][]int32{}
	}
	if f.sessions[seen.metered.fetcher] == nil {
		f.sessions[seen.metered.fetcher] = map[*fetchedTopic][]int32{}
	}
	f.sessions[seen.metered.fetcher][seen] = partitions
}

func (f *fetchers) remove(seen *fetchedTopic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.sessions[seen.metered.fetcher], seen); len(f.sessions[seen.metered.fetcher]) == 0 {
		delete(f.sessions, seen.metered.fetcher)
	}
}

// has reports whether a session fetches a partition for a member. Some clients open one for each partition.
func (f *fetchers) has(member fetcher, partition int32) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, partitions := range f.sessions[member] {
		if _, found := slices.BinarySearch(partitions, partition); found {
			return true
		}
	}
	return false
}

// identify brings seen.metered up to date.
func (b *Broker) identify(s *Session, seen *fetchedTopic, w watchedTopic, wanted []FetchPartition) {
	was := seen.metered
	if was.version == seen.membersVersion && was.partitions == len(wanted) {
		if was.group != "" {
			return
		}
		if seen.metered.unmetered++; len(wanted) == 0 || seen.metered.unmetered < max(fetchesBetweenTries, len(seen.owners[wanted[0].Partition])) {
			return
		}
	}
	is := meteredGroup{fetcher: b.soleFetcher(s, seen, w, wanted), version: seen.membersVersion, partitions: len(wanted)}
	if is.fetcher == was.fetcher && is.version == was.version && is.partitions <= was.partitions {
		seen.metered = is
		return
	}
	w.topic.meters.fetchers.remove(seen)
	if seen.metered = is; is.group != "" {
		s.fetchesFor = is.group
		w.topic.meters.fetchers.add(seen, wanted)
	}
}

// soleFetcher returns the member that a Fetch comes from, or none if several could have sent it.
func (b *Broker) soleFetcher(s *Session, seen *fetchedTopic, w watchedTopic, wanted []FetchPartition) fetcher {
	matching := ownersOfAll(seen.owners, wanted)
	for _, known := range []string{seen.metered.group, s.fetchesFor} {
		if i := slices.IndexFunc(matching, func(owner group.Owner) bool { return owner.Group == known }); i >= 0 {
			return fetcherOf(matching[i])
		}
	}
	// A member does not fetch what it has committed, nor one partition over two connections.
	for i := 0; i < len(wanted) && len(matching) > 1; i++ {
		f := &wanted[i]
		matching = slices.DeleteFunc(matching, func(owner group.Owner) bool {
			return b.commitOf(owner.Group, w.view.Name, f.Partition) > f.Offset || w.topic.meters.fetchers.has(fetcherOf(owner), f.Partition)
		})
	}
	if len(matching) != 1 {
		return fetcher{}
	}
	return fetcherOf(matching[0])
}

// ownersOfAll returns a member of each group that matches on every partition that has an owner.
func ownersOfAll(owners map[int32][]group.Owner, wanted []FetchPartition) (matching []group.Owner) {
	for i := range wanted {
		here := owners[wanted[i].Partition]
		if matching == nil {
			matching = slices.Clone(here)
		} else if len(here) > 0 {
			matching = slices.DeleteFunc(matching, func(owner group.Owner) bool {
				_, found := slices.BinarySearchFunc(here, owner.Group, func(o group.Owner, id string) int { return cmp.Compare(o.Group, id) })
				return !found
			})
		}
	}
	return matching
}
