package broker

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
	"weir/core/group"
	"weir/core/journal"
)

// JoinGroup waits for the group's next generation, or for ctx to end. The member's client id, host and login are the session's.
func (b *Broker) JoinGroup(ctx context.Context, s *Session, request group.JoinRequest) group.JoinResult {
	if err := s.Authorize(access.ReadGroup, request.Group); err != nil {
		return group.JoinResult{Err: err, Generation: -1}
	}
	request.ClientID, request.Host, request.Login = s.ClientID, s.Host, s.login()
	result, err := awaitGroup(ctx, b.groups.Join(request))
	if err == nil {
		err = awaitGroupCommit(result.Commit, nil)
	}
	if err != nil {
		return group.JoinResult{Err: err, MemberID: request.MemberID, Generation: -1}
	}
	return result
}

// SyncGroup waits until the member's assignment is durable, or for ctx to end.
func (b *Broker) SyncGroup(ctx context.Context, s *Session, request group.SyncRequest) group.SyncResult {
	if err := s.Authorize(access.ReadGroup, request.Group); err != nil {
		return group.SyncResult{Err: err}
	}
	result, err := awaitGroup(ctx, b.groups.Sync(request))
	if err == nil {
		err = awaitGroupCommit(result.Commit, nil)
	}
	if err != nil {
		return group.SyncResult{Err: err}
	}
	s.attend(request.Group, result.Err == nil)
	return result
}

// Heartbeat renews a member's session.
func (b *Broker) Heartbeat(s *Session, caller group.Caller) error {
	if err := s.Authorize(access.ReadGroup, caller.Group); err != nil {
		return err
	}
	err := b.groups.Heartbeat(caller)
	s.attend(caller.Group, err == nil || errors.Is(err, kerr.RebalanceInProgress))
	return err
}

// LeaveGroup removes members. Unless the whole request fails, it returns an error or nil for each.
func (b *Broker) LeaveGroup(s *Session, groupID string, leavers []group.Identity) ([]error, error) {
	if err := s.Authorize(access.ReadGroup, groupID); err != nil {
		return nil, err
	}
	s.attend(groupID, false)
	errs, commit, err := b.groups.Leave(groupID, leavers)
	if err := awaitGroupCommit(commit, err); err != nil {
		return nil, err
	}
	return errs, nil
}

// ListGroups returns every group, sorted by id.
func (b *Broker) ListGroups(s *Session) []group.Summary {
	if s.May(access.DescribeCluster, "") {
		return b.groups.List()
	}
	return permitted(s, access.DescribeGroup, b.groups.List(), func(g group.Summary) string { return g.ID })
}

// DescribeGroup returns a group and its members. A missing group is Dead, with GROUP_ID_NOT_FOUND.
func (b *Broker) DescribeGroup(s *Session, groupID string) (group.Description, error) {
	if err := s.Authorize(access.DescribeGroup, groupID); err != nil {
		return group.Description{}, err
	}
	return b.groups.Describe(groupID)
}

// DeleteGroups durably removes empty groups and their offsets, and returns an error or nil for each.
func (b *Broker) DeleteGroups(s *Session, groupIDs []string) []error {
	errs := make([]error, len(groupIDs))
	commits := make([]journal.Commit, len(groupIDs))
	for i, id := range groupIDs {
		if errs[i] = s.Authorize(access.DeleteGroup, id); errs[i] == nil {
			commits[i], errs[i] = b.groups.Delete(id)
		}
	}
	for i := range groupIDs { // only now, so that they share one sync
		errs[i] = awaitGroupCommit(commits[i], errs[i])
	}
	return errs
}

// CommitOffsets durably stores offsets. An error that it returns is that of every partition without an Err of its own.
func (b *Broker) CommitOffsets(s *Session, request group.CommitRequest) error {
	if err := s.Authorize(access.ReadGroup, request.Group); err != nil {
		return err
	}
	s.screenOffsets(access.ReadTopic, request.Topics)
	return awaitGroupCommit(b.groups.Commit(request, b.partitionExists))
}

// AdmitOffsetFetch checks the epoch of a member that is about to ask for its group's offsets.
func (b *Broker) AdmitOffsetFetch(s *Session, caller group.Caller) error {
	if err := s.Authorize(access.DescribeGroup, caller.Group); err != nil {
		return err
	}
	return b.groups.AdmitFetch(caller)
}

// FetchOffsets returns a group's durable offsets on the given partitions, or all of them if topics is nil.
func (b *Broker) FetchOffsets(s *Session, groupID string, topics []group.TopicOffsets) ([]group.TopicOffsets, error) {
	if err := s.Authorize(access.DescribeGroup, groupID); err != nil {
		return topics, err
	}
	all := topics == nil
	topics, commit := b.groups.Offsets(groupID, topics)
	if all {
		topics = permitted(s, access.DescribeTopic, topics, func(t group.TopicOffsets) string { return t.Topic })
	}
	s.screenOffsets(access.DescribeTopic, topics)
	return topics, awaitGroupCommit(commit, nil)
}

// DeleteOffsets durably forgets a group's offsets on the given partitions, and sets Err on those where it may not.
func (b *Broker) DeleteOffsets(s *Session, groupID string, topics []group.TopicOffsets) error {
	if err := s.Authorize(access.DeleteGroup, groupID); err != nil {
		return err
	}
	s.screenOffsets(access.ReadTopic, topics)
	return awaitGroupCommit(b.groups.DeleteOffsets(groupID, topics, b.partitionExists))
}

func awaitGroup[Result any](ctx context.Context, answer <-chan Result) (result Result, err error) {
	select {
	case result = <-answer:
	case <-ctx.Done():
		err = fault.New(kerr.NotCoordinator, "stopped waiting for the group: %v", context.Cause(ctx))
	}
	return result, err
}

// awaitGroupCommit waits for the commit of a call that did not fail. A failed disk becomes NOT_COORDINATOR, because a
// group's client retries that and gives up on a storage error.
func awaitGroupCommit(commit journal.Commit, err error) error {
	if err != nil {
		return err
	}
	if err := commit.Wait(); err != nil {
		return fault.New(kerr.NotCoordinator, "the group's state could not be stored: %w", err)
	}
	return nil
}
