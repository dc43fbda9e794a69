package group

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

// maxLevellings bounds the passes over subscriptions that overlap. Each pass leaves a valid assignment.
const maxLevellings = 16

// pool is the partitions of all topics that have the same subscribers.
type pool struct {
	subscribers []int
	held        [][]partitionID // by rank among the subscribers
	free        []partitionID
	size        int
}

// assignUniformly evens out how many partitions the members have, and leaves partitions where they are if it can.
func assignUniformly(seats []*seat, topics []demand) [][]partitionID {
	pools := formPools(seats, topics)
	loads := make([]int, len(seats))
	for _, p := range pools {
		for rank, i := range p.subscribers {
			loads[i] += len(p.held[rank])
		}
	}
	for pass, moved := 0, true; moved && pass < maxLevellings; pass++ {
		moved = false
		for _, p := range pools {
			moved = p.level(loads) || moved
		}
	}
	shares := make([][]partitionID, len(seats))
	for _, p := range pools {
		for rank, i := range p.subscribers {
			shares[i] = append(shares[i], p.held[rank]...)
		}
	}
	return shares
}

// formPools starts each partition with the member whose target has it. Pools with the fewest subscribers come first.
func formPools(seats []*seat, topics []demand) []*pool {
	owners := map[partitionID]int{}
	for i, s := range seats {
		for _, p := range s.target {
			owners[p] = i
		}
	}
	var pools []*pool
	bySubscribers := map[string]*pool{}
	for _, t := range topics {
		var key []byte
		for _, i := range t.subscribers {
			key = binary.AppendUvarint(key, uint64(i))
		}
		p := bySubscribers[string(key)]
		if p == nil {
			p = &pool{subscribers: t.subscribers, held: make([][]partitionID, len(t.subscribers))}
			pools, bySubscribers[string(key)] = append(pools, p), p
		}
		p.add(t.topicShape, owners)
	}
	slices.SortStableFunc(pools, func(a, b *pool) int { return len(a.subscribers) - len(b.subscribers) })
	return pools
}

func (p *pool) add(t topicShape, owners map[partitionID]int) {
	p.size += int(t.partitions)
	for number := range t.partitions {
		partition := partitionID{t.id, number}
		owner, owned := owners[partition]
		if rank, subscribes := slices.BinarySearch(p.subscribers, owner); owned && subscribes {
			p.held[rank] = append(p.held[rank], partition)
		} else {
			p.free = append(p.free, partition)
		}
	}
}

// level shares out the pool on top of what its subscribers have from other pools, and reports whether anything moved.
func (p *pool) level(loads []int) bool {
	quotas := p.quotas(loads)
	for rank, held := range p.held {
		if quota := quotas[rank]; len(held) > quota {
			slices.SortFunc(held, acrossTopics)
			p.free, p.held[rank] = append(p.free, held[quota:]...), held[:quota]
		}
		loads[p.subscribers[rank]] += quotas[rank] - len(held)
	}
	moved := len(p.free) > 0
	slices.SortFunc(p.free, acrossTopics)
	for rank, held := range p.held {
		wanted := quotas[rank] - len(held)
		p.held[rank], p.free = append(held, p.free[:wanted]...), p.free[wanted:]
	}
	return moved
}

// acrossTopics is an order in which a run of partitions takes a little of each topic.
func acrossTopics(a, b partitionID) int {
	return cmp.Or(cmp.Compare(a.number, b.number), comparePartitions(a, b))
}

// quotas fills the subscribers up to the highest common level that the pool can reach. What is left over goes first to
// those who hold it already.
func (p *pool) quotas(loads []int) []int {
	quotas := make([]int, len(p.subscribers))
	elsewhere := func(rank int) int { return loads[p.subscribers[rank]] - len(p.held[rank]) }
	fill := func(level int) (spare int) {
		spare = p.size
		for rank := range quotas {
			quotas[rank] = max(level-elsewhere(rank), 0)
			spare -= quotas[rank]
		}
		return spare
	}
	level := sort.Search(elsewhere(0)+p.size, func(level int) bool { return fill(level+1) < 0 })
	spare := fill(level)
	for _, holdersOnly := range []bool{true, false} {
		for rank, quota := range quotas {
			if spare > 0 && elsewhere(rank)+quota == level && (!holdersOnly || len(p.held[rank]) > quota) {
				quotas[rank]++
				spare--
			}
		}
	}
	return quotas
}
