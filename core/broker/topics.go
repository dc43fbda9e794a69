package broker

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/fault"
	"weir/core/route"
)

// TopicInfo is what Metadata says of a topic.
type TopicInfo struct {
	Name                    string
	ID                      [16]byte
	Partitions, LeaderEpoch int32
}

func infoOf(t catalog.Topic) TopicInfo {
	return TopicInfo{Name: t.Name, ID: t.ID, Partitions: t.Partitions, LeaderEpoch: t.LeaderEpoch}
}

// Topics returns every topic, sorted by name.
func (b *Broker) Topics(s *Session) []TopicInfo {
	var infos []TopicInfo
	for _, t := range b.topics.all() {
		infos = append(infos, infoOf(t.view.Load().Topic))
	}
	return permitted(s, access.DescribeTopic, infos, func(t TopicInfo) string { return t.Name })
}

// Topic returns a topic. It creates a missing one if both the client and the broker's settings allow that.
func (b *Broker) Topic(s *Session, name string, autoCreate bool) (TopicInfo, error) {
	if err := s.Authorize(access.DescribeTopic, name); err != nil {
		return TopicInfo{}, err
	}
	t, err := b.topics.named(name)
	if err == nil {
		return infoOf(t.view.Load().Topic), nil
	}
	if invalid := catalog.CheckTopicName(name); invalid != nil {
		return TopicInfo{}, invalid
	}
	if !autoCreate || !b.limits.AutoCreateTopics {
		return TopicInfo{}, err
	}
	info, err := b.CreateTopic(s, NewTopic{Name: name, Partitions: -1, Replicas: -1})
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return b.Topic(s, name, false)
	}
	return info, err
}

// TopicByID returns a topic.
func (b *Broker) TopicByID(s *Session, id [16]byte) (TopicInfo, error) {
	t, err := b.topicWithIDFor(s, access.DescribeTopic, id)
	if err != nil {
		return TopicInfo{}, err
	}
	return infoOf(t.view.Load().Topic), nil
}

// NewTopic asks for a topic. Partitions and Replicas are -1 for the defaults.
type NewTopic struct {
	Name         string
	Partitions   int32
	Replicas     int16
	Settings     catalog.Values
	ValidateOnly bool
}

// CreateTopic creates a topic, durably.
func (b *Broker) CreateTopic(s *Session, wanted NewTopic) (TopicInfo, error) {
	if err := s.Authorize(access.CreateTopic, wanted.Name); err != nil && !s.May(access.CreateInCluster, "") {
		return TopicInfo{}, err
	}
	switch {
	case wanted.Replicas == 0 || wanted.Replicas < -1:
		return TopicInfo{}, fault.New(kerr.InvalidReplicationFactor, "the replication factor must be 1, or -1 for the default")
	case wanted.Replicas > 1 && !b.limits.IgnoreReplication:
		return TopicInfo{}, fault.New(kerr.InvalidReplicationFactor,
			"a replication factor of %d needs as many brokers, and Weir is one broker. %s", wanted.Replicas, replicationAdvice)
	}
	next := catalog.Topic{Name: wanted.Name, Partitions: wanted.Partitions, Settings: catalog.Settings{}.Clone()}
	if err := setValues(next.Runtime, nil, wanted.Settings); err != nil {
		return TopicInfo{}, err
	}
	return b.createTopic(next, wanted.ValidateOnly)
}

func (b *Broker) createTopic(next catalog.Topic, validateOnly bool) (TopicInfo, error) {
	if err := catalog.CheckTopicName(next.Name); err != nil {
		return TopicInfo{}, err
	}
	if next.Partitions == -1 {
		next.Partitions = b.limits.DefaultPartitions
	}
	if next.Partitions < 1 {
		return TopicInfo{}, fault.New(kerr.InvalidPartitions, "a topic needs at least 1 partition, not %d", next.Partitions)
	}
	d, err := b.newDraft(b.topics.current(), next, &topicView{})
	if err != nil {
		return TopicInfo{}, err
	}
	ticket, stale, err := b.submitTopic(d, validateOnly)
	if ticket == nil {
		d.policies.closeExcept(policies{})
		return infoOf(d.Topic), err
	}
	if t := b.topics.withID(d.ID); stale && t != nil {
		b.startChange(t, &change{})
	}
	return infoOf(d.Topic), ticket.Wait()
}

// submitTopic also reports whether the defaults or the plugins have changed since the draft was made.
func (b *Broker) submitTopic(d *draft, validateOnly bool) (ticket *commit.Ticket, stale bool, err error) {
	b.topics.edits.Lock()
	defer b.topics.edits.Unlock()
	if b.topics.byName[d.Name] != nil {
		return nil, false, fault.New(kerr.TopicAlreadyExists, "Topic '%s' already exists.", d.Name)
	}
	if err := b.checkDraft(d, d.Partitions); err != nil || validateOnly {
		return nil, false, err
	}
	d.ID = b.randomID()
	generation := &route.Generation{Mapping: d.mapping, Previous: d.mapping.Active, Millis: b.nowMillis()}
	var router *route.Router
	if d.mapping.Routed() {
		router = b.newRouter(d.ID, d.mapping, generation.Previous, d.policies.partitioner.policy)
	}
	b.groups.DropTopic(d.Name) // a crash may have come between an earlier deletion and this
	ticket = b.submitEdit(nil, &edit{Topic: &d.Topic, Generation: generation, ready: d.ready(router)})
	return ticket, b.topics.revision != d.from.revision, nil
}

// GrowTopic raises a topic's partition count. If ctx ends before the cut, the work goes on.
func (b *Broker) GrowTopic(ctx context.Context, s *Session, name string, partitions int32, validateOnly bool) error {
	t, err := b.topicFor(s, access.AlterTopic, name)
	if err != nil {
		return err
	}
	return b.runChange(ctx, t, &change{validateOnly: validateOnly, edit: func(t *topic, next *catalog.Topic) error {
		if err := grow(next, partitions); err != nil {
			return err
		}
		return b.alter(t, next, Alteration{})
	}})
}

func grow(next *catalog.Topic, partitions int32) error {
	switch {
	case partitions == next.Partitions:
		return fault.New(kerr.InvalidPartitions, "topic %s already has %d partitions", next.Name, partitions)
	case partitions < next.Partitions:
		return fault.New(kerr.InvalidPartitions, "topic %s has %d partitions, and cannot lose any: set %s=%d to use fewer",
			next.Name, next.Partitions, activeSetting, partitions)
	}
	next.Partitions = partitions
	delete(next.Runtime, activeSetting)
	delete(next.File, activeSetting)
	return nil
}

// DeleteTopic deletes a topic, its records and every group's offsets on it.
func (b *Broker) DeleteTopic(s *Session, name string) error {
	b.topics.edits.Lock()
	t, err := b.topicFor(s, access.DeleteTopic, name)
	if err != nil {
		b.topics.edits.Unlock()
		return err
	}
	t.mu.Lock()
	ticket, homes := b.submitEdit(t, &edit{Of: &t.id, Delete: true}), t.history.Current().Homes
	b.account(t)
	t.mu.Unlock()
	dropped := b.groups.DropTopic(name)
	b.topics.edits.Unlock()

	t.abandonChanges()
	t.view.Load().policies.closeExcept(policies{})
	t.wakeReaders()
	if err := awaitGroupCommit(dropped, ticket.Wait()); err != nil {
		return err
	}
	b.removeHomes(homes)
	b.checkpointShortly()
	return nil
}
