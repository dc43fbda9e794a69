package group

import (
	"bytes"
	"cmp"
	"slices"

	"weir/core/catalog"
)

// TopicPartitions is some of a topic's partitions. A request leaves Name empty, and so does a topic that is gone.
type TopicPartitions struct {
	ID         catalog.TopicID
	Name       string
	Partitions []int32
}

// partitionID goes by the topic's id, so that a topic made again under an old name is assigned afresh.
type partitionID struct {
	topic  catalog.TopicID
	number int32
}

func comparePartitions(a, b partitionID) int {
	return cmp.Or(bytes.Compare(a.topic[:], b.topic[:]), cmp.Compare(a.number, b.number))
}

// partitionSet is sorted, and is never changed in place.
type partitionSet []partitionID

// setOf takes over the slice that it is given.
func setOf(partitions []partitionID) partitionSet {
	slices.SortFunc(partitions, comparePartitions)
	return slices.Compact(partitions)
}

func flatten(topics []TopicPartitions) partitionSet {
	var partitions []partitionID
	for _, t := range topics {
		for _, number := range t.Partitions {
			partitions = append(partitions, partitionID{t.ID, number})
		}
	}
	return setOf(partitions)
}

func (s partitionSet) has(p partitionID) bool {
	_, found := slices.BinarySearchFunc(s, p, comparePartitions)
	return found
}

// split returns the partitions that pass a test, and the others.
func (s partitionSet) split(test func(partitionID) bool) (passed, failed partitionSet) {
	for _, p := range s {
		if test(p) {
			passed = append(passed, p)
		} else {
			failed = append(failed, p)
		}
	}
	return passed, failed
}

func (s partitionSet) overlaps(other partitionSet) bool { return slices.ContainsFunc(s, other.has) }

func (s partitionSet) within(other partitionSet) bool {
	return !slices.ContainsFunc(s, func(p partitionID) bool { return !other.has(p) })
}

// byTopic never returns nil.
func (s partitionSet) byTopic(names map[catalog.TopicID]string) []TopicPartitions {
	topics := []TopicPartitions{}
	for i, p := range s {
		if i == 0 || s[i-1].topic != p.topic {
			topics = append(topics, TopicPartitions{ID: p.topic, Name: names[p.topic]})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, p.number)
	}
	return topics
}
