package broker

import (
	"maps"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/group"
)

// startGroups tells the recovered coordinator of the topics, and sets it going.
func (b *Broker) startGroups() {
	for _, t := range b.topics.all() {
		view := t.view.Load()
		b.groups.SetTopic(view.Name, view.ID, view.Partitions)
	}
	b.groups.Start()
	b.tasks.every(b.limits.Groups.OffsetCheckEvery, b.groups.Expire)
}

// ConsumerHeartbeat joins, stays in or leaves a group under the consumer protocol. What it tells the member is durable.
// The member's client id, host and login are the session's.
func (b *Broker) ConsumerHeartbeat(s *Session, request group.BeatRequest) (group.BeatResult, error) {
	if err := s.authorizeBeat(&request); err != nil {
		return group.BeatResult{}, err
	}
	request.ClientID, request.Host, request.Login = s.ClientID, s.Host, s.login()
	result, err := b.groups.Beat(request)
	err = awaitGroupCommit(result.Commit, err)
	s.attend(request.Group, err == nil && result.Epoch >= 0)
	result.Assignment = permitted(s, access.DescribeTopic, result.Assignment, func(t group.TopicPartitions) string { return b.nameOfTopic(t.ID) })
	return result, err
}

// DescribeConsumerGroup returns a group under the consumer protocol. For any other it gives GROUP_ID_NOT_FOUND.
func (b *Broker) DescribeConsumerGroup(s *Session, groupID string) (group.ConsumerDescription, error) {
	if err := s.Authorize(access.DescribeGroup, groupID); err != nil {
		return group.ConsumerDescription{}, err
	}
	description, err := b.groups.DescribeConsumers(groupID)
	if denial := s.authorizeAssignments(description); denial != nil {
		return group.ConsumerDescription{}, denial
	}
	return description, err
}

// GroupSettings returns the settings in effect for a group id, whether or not there is such a group.
func (b *Broker) GroupSettings(s *Session, groupID string) ([]catalog.Described, error) {
	if err := s.Authorize(access.DescribeGroupConfigs, groupID); err != nil {
		return nil, err
	}
	return b.limits.DescribeGroup(b.groups.Settings(groupID)), nil
}

// ConfiguredGroups returns, sorted, the group ids that have settings of their own.
func (b *Broker) ConfiguredGroups(s *Session) []string {
	if !s.May(access.DescribeClusterConfigs, "") {
		return nil
	}
	return b.groups.Configured()
}

// AlterGroup durably changes the settings of a group id. Members get them with their next heartbeat.
func (b *Broker) AlterGroup(s *Session, groupID string, a Alteration) error {
	if err := s.Authorize(access.AlterGroupConfigs, groupID); err != nil {
		return err
	}
	return awaitGroupCommit(b.groups.Configure(groupID, a.ValidateOnly, func(values catalog.Values) error {
		if a.Replace {
			clear(values)
		}
		for _, name := range a.Unset {
			if err := catalog.CheckGroupSettingName(name); err != nil {
				return err
			}
			delete(values, name)
		}
		maps.Copy(values, a.Set)
		return nil
	}))
}
