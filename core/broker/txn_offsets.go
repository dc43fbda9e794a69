package broker

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
	"weir/core/group"
	"weir/core/journal"
	"weir/core/txn"
)

var errUnstableOffset = fault.New(kerr.UnstableOffsetCommit, "an open transaction may yet change the offset: ask again")

// AddGroupToTransaction lets a transaction commit a group's offsets.
func (b *Broker) AddGroupToTransaction(s *Session, caller txn.Caller, groupID string) error {
	if err := cmp.Or(s.Authorize(access.WriteTransaction, caller.TransactionalID), s.Authorize(access.ReadGroup, groupID)); err != nil {
		return err
	}
	defer b.watchTimeouts()
	return awaitGroupCommit(b.transactions.AddGroup(caller, groupID))
}

// StageOffsets durably keeps offsets for a group to have committed if the caller's transaction commits. An error that
// it returns is that of every partition without an Err of its own.
func (b *Broker) StageOffsets(s *Session, caller txn.Caller, request group.CommitRequest) error {
	if err := cmp.Or(s.Authorize(access.WriteTransaction, caller.TransactionalID), s.Authorize(access.ReadGroup, request.Group)); err != nil {
		return err
	}
	s.screenOffsets(access.ReadTopic, request.Topics)
	var staged journal.Commit
	// A fenced producer is told so, whatever has become of its member.
	_, producerErr := b.transactions.Stage(caller, request.Group, nil)
	err := b.groups.AdmitTransactional(request, b.partitionExists, func() (err error) {
		staged, err = b.transactions.Stage(caller, request.Group, b.acceptedOffsets(request))
		return err
	})
	if producerErr != nil && err != nil {
		return producerErr
	}
	return awaitGroupCommit(staged, err)
}

func (b *Broker) acceptedOffsets(request group.CommitRequest) []txn.Offset {
	var offsets []txn.Offset
	for _, topic := range request.Topics {
		for _, p := range topic.Partitions {
			if lane, err := b.laneOf(topic.Topic, p.Partition); err == nil && p.Err == nil {
				offsets = append(offsets, txn.Offset{
					GroupLane: txn.GroupLane{Group: request.Group, Lane: lane}, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: p.Metadata,
				})
			}
		}
	}
	return offsets
}

// commitStaged hands sorted offsets to their groups. A topic that has taken a deleted one's name gets none.
func (b *Broker) commitStaged(offsets []txn.Offset) {
	var topics []group.TopicOffsets
	named := map[string]*topic{}
	for i, o := range offsets {
		if t := b.topics.withID(o.Topic); t != nil {
			name := t.view.Load().Name
			if named[name] = t; len(topics) == 0 || topics[len(topics)-1].Topic != name {
				topics = append(topics, group.TopicOffsets{Topic: name})
			}
			last, position := &topics[len(topics)-1], group.Position{Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: o.Metadata}
			last.Partitions = append(last.Partitions, group.PartitionOffset{Partition: o.Partition, Position: position})
		}
		if i == len(offsets)-1 || offsets[i+1].Group != o.Group {
			b.groups.CommitTransactional(o.Group, topics, func(name string, _ int32) bool { return !named[name].gone.Load() })
			topics = nil
		}
	}
}

// FetchStableOffsets is FetchOffsets, but gives UNSTABLE_OFFSET_COMMIT where an open transaction has staged an offset.
func (b *Broker) FetchStableOffsets(s *Session, groupID string, topics []group.TopicOffsets) ([]group.TopicOffsets, error) {
	if topics == nil {
		var err error
		if topics, err = b.FetchOffsets(s, groupID, nil); err != nil || topics == nil {
			return topics, err
		}
	}
	// In this order, since a commit stores its offsets before it stops counting as staged.
	for _, topic := range topics {
		for i, p := range topic.Partitions {
			if lane, err := b.laneOf(topic.Topic, p.Partition); err == nil && b.transactions.Staged(txn.GroupLane{Group: groupID, Lane: lane}) {
				topic.Partitions[i].Err = errUnstableOffset
			}
		}
	}
	topics, err := b.FetchOffsets(s, groupID, topics)
	for _, topic := range topics {
		for i, p := range topic.Partitions {
			if p.Err != nil {
				topic.Partitions[i].Position = group.NoPosition
			}
		}
	}
	return topics, err
}
