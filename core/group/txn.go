package group

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
)

// AdmitTransactional checks offsets that a transaction is to commit later, and sets Err as Commit does. It then calls
// stage under the lock, so that no rebalance comes between the check of the member and the staging of its offsets.
func (c *Coordinator) AdmitTransactional(request CommitRequest, exists Exists, stage func() error) error {
	c.lockScreened(request.Topics, exists)
	defer c.unlockAndReport()
	// A producer that does not say which member it works for is fenced by its transactional id alone.
	if request.Generation >= 0 || request.Identity != (Identity{}) {
		err := c.admitCommit(request)
		if errors.Is(err, kerr.GroupIDNotFound) || errors.Is(err, kerr.StaleMemberEpoch) {
			return fault.New(kerr.IllegalGeneration, "%v", err)
		}
		if err != nil && !errors.Is(err, kerr.RebalanceInProgress) {
			return err
		}
	}
	if err := c.roomForGroup(request.Group); err != nil {
		return err
	}
	if err := c.roomForOffsets(request.Group, accept(request.Topics, storedOffset{}, checkMetadata)); err != nil {
		return err
	}
	return stage()
}

// CommitTransactional stores the offsets of a transaction that has committed, on the partitions that still exist.
func (c *Coordinator) CommitTransactional(groupID string, topics []TopicOffsets, exists Exists) {
	c.lockScreened(topics, exists)
	defer c.unlockAndReport()
	if accepted := accept(topics, storedOffset{committedMillis: c.nowMillis()}, checkMetadata); len(accepted) > 0 {
		c.write(encodeOffsets(groupID, accepted))
	}
}

// unstage follows the deletion of a group's offsets on some partitions, or for nil on all.
func (c *Coordinator) unstage(groupID string, topics []storedTopic) {
	if c.options.Unstage == nil {
		return
	}
	named := map[partitionID]bool{}
	for _, t := range topics {
		for _, p := range t.partitions {
			named[partitionID{c.topics[t.topic].id, p.partition}] = true
		}
	}
	deleted := func(topic catalog.TopicID, partition int32) bool {
		return topics == nil || named[partitionID{topic, partition}]
	}
	if written := c.options.Unstage(groupID, deleted); written != nil {
		c.lastWrite = written
	}
}
