package dryrun

import (
	"cmp"
	"slices"

	"weir/core/policy"
)

const defaultPartitions = 8

// Placement is where a partitioner puts a sample's order keys.
type Placement struct {
	Keys int64 `json:"keys"`
	// Keyless records have no order key, and stay where their producer put them.
	Keyless int64  `json:"keyless"`
	Before  Spread `json:"before"`
	// After is the spread once the count has changed, and Moved counts the keys that this moves.
	After Spread `json:"after"`
	Moved int64  `json:"moved"`
	// Displaced counts a live topic's keys that the plugin would move as soon as it is switched on.
	Displaced *int64 `json:"displaced,omitempty"`
}

// Spread has the share of each partition.
type Spread struct {
	Keys    []int64 `json:"keys"`
	Records []int64 `json:"records"`
	// Skew is the busiest partition's records over the mean: 1 is even.
	Skew float64 `json:"skew"`
}

// keySet is the distinct order keys of a sample. Homes are where their latest records are.
type keySet struct {
	keys    [][]byte
	homes   []int32
	records []int64
	keyless int64
}

func tryPartitioner(module policy.Module, sample Sample, options Options, watch *stopwatch) (*Placement, error) {
	partitioner, err := module.Partitioner(options.Params)
	if err != nil {
		return nil, err
	}
	defer partitioner.Close()
	set, err := orderKeys(module.Info(), partitioner, sample)
	if err != nil {
		return nil, err
	}
	stored := int32(0)
	if sample.Topic != nil {
		stored = sample.Topic.Partitions
	}
	before := cmp.Or(options.Partitions, stored, defaultPartitions)
	after := cmp.Or(options.Resized, 2*before)
	place := func(homes []int32, previous, partitions int32) ([]int32, error) {
		p := policy.Placement{Partitions: partitions, Previous: previous, Keys: set.keys, Answers: make([]int32, len(set.keys))}
		for _, home := range homes {
			if !module.Info().WantsHomes || home >= partitions {
				home = policy.NoHome
			}
			p.Homes = append(p.Homes, home)
		}
		return p.Answers, watch.time(len(set.keys), func() error { return partitioner.Place(&p) })
	}
	first, err := place(set.homes, cmp.Or(stored, before), before)
	if err != nil {
		return nil, err
	}
	second, err := place(first, before, after)
	if err != nil {
		return nil, err
	}
	result := &Placement{
		Keys: int64(len(set.keys)), Keyless: set.keyless,
		Before: set.spread(first, before), After: set.spread(second, after), Moved: differences(first, second),
	}
	if sample.Topic != nil {
		result.Displaced = new(differences(set.homes, first))
	}
	return result, nil
}

func orderKeys(info policy.Info, partitioner policy.Partitioner, sample Sample) (set keySet, err error) {
	keys, records := make([][]byte, len(sample.Records)), make([]policy.Record, len(sample.Records))
	for i, record := range sample.Records {
		keys[i], records[i] = record.Key, record.Record
	}
	if info.DerivesKey {
		if err := partitioner.Keys(records, keys); err != nil {
			return set, err
		}
	}
	indexes := map[string]int{}
	var newest []int64
	for i, key := range keys {
		if key == nil {
			set.keyless++
			continue
		}
		index, known := indexes[string(key)]
		if !known {
			index, indexes[string(key)] = len(set.keys), len(set.keys)
			set.keys, set.homes, set.records = append(set.keys, key), append(set.homes, policy.NoHome), append(set.records, 0)
			newest = append(newest, -1)
		}
		set.records[index]++
		if record := sample.Records[i]; sample.Topic != nil && record.Time >= newest[index] {
			set.homes[index], newest[index] = record.Partition, record.Time
		}
	}
	return set, nil
}

func (set keySet) spread(answers []int32, partitions int32) Spread {
	s, total := Spread{Keys: make([]int64, partitions), Records: make([]int64, partitions)}, int64(0)
	for i, partition := range answers {
		s.Keys[partition]++
		s.Records[partition] += set.records[i]
		total += set.records[i]
	}
	s.Skew = float64(slices.Max(s.Records)) * float64(partitions) / float64(max(total, 1))
	return s
}

func differences(a, b []int32) (count int64) {
	for i := range a {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}
