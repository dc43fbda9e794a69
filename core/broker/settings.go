package broker

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/fault"
)

// TopicSettings returns a topic's settings, by where they were set.
func (b *Broker) TopicSettings(s *Session, name string) (catalog.Layers, error) {
	t, err := b.topicFor(s, access.DescribeTopicConfigs, name)
	if err != nil {
		return catalog.Layers{}, err
	}
	return t.view.Load().Over(b.topics.current().defaults), nil
}

// DefaultSettings returns the settings of a topic that has none of its own.
func (b *Broker) DefaultSettings(s *Session) (catalog.Layers, error) {
	if err := s.Authorize(access.DescribeClusterConfigs, ""); err != nil {
		return catalog.Layers{}, err
	}
	return catalog.Settings{}.Over(b.topics.current().defaults), nil
}

// AlterTopic changes a topic's settings. If ctx ends before a cut that this calls for, the work goes on.
func (b *Broker) AlterTopic(ctx context.Context, s *Session, name string, a Alteration) error {
	t, err := b.topicFor(s, access.AlterTopicConfigs, name)
	if err != nil {
		return err
	}
	return b.runChange(ctx, t, &change{validateOnly: a.ValidateOnly, edit: func(t *topic, next *catalog.Topic) error {
		return b.alter(t, next, a)
	}})
}

// alter applies an alteration to a topic that may also be growing. It needs the topic's lock.
func (b *Broker) alter(t *topic, next *catalog.Topic, a Alteration) error {
	if err := a.applyTo(&next.Settings); err != nil {
		return err
	}
	config, err := catalog.Resolve(next.Over(b.topics.current().defaults))
	switch view := t.view.Load(); {
	case err != nil || config.Partitioner != "":
		return err
	case view.router != nil:
		return fault.New(kerr.InvalidConfig, "topic %s is routed, and stays so unless you set partitioner=none", next.Name)
	case next.Partitions > view.Partitions && t.holdsKeys():
		return fault.New(kerr.PolicyViolation, "topic %s holds keyed records, and growing it would break their order. "+
			"First set partitioner=sticky to keep the order, or partitioner=none to grow as Kafka does", next.Name)
	}
	return nil
}

// AlterDefaults changes the settings of every topic that does not set them itself.
func (b *Broker) AlterDefaults(ctx context.Context, s *Session, a Alteration) error {
	if err := s.Authorize(access.AlterClusterConfigs, ""); err != nil {
		return err
	}
	return b.changeShared(ctx, a.ValidateOnly, func(next *shared) (*edit, error) {
		next.defaults = next.defaults.Clone()
		return &edit{Defaults: &next.defaults}, a.applyTo(&next.defaults)
	}, everyTopic)
}

func everyTopic(*topicView) bool { return true }

// changeShared changes the defaults or a plugin, if every topic that is affected can live with the result. It then
// waits for those topics to catch up, or for ctx to end.
func (b *Broker) changeShared(ctx context.Context, validateOnly bool, propose func(*shared) (*edit, error), affected func(*topicView) bool) error {
	b.modules.sharing.Lock()
	next := b.topics.current()
	e, err := propose(&next)
	if err == nil {
		err = b.checkShared(next, affected)
	}
	if err == nil && !validateOnly {
		b.topics.edits.Lock()
		ticket := b.submitEdit(nil, e)
		b.topics.edits.Unlock()
		err = ticket.Wait()
	}
	b.modules.sharing.Unlock()
	if err != nil || validateOnly {
		return err
	}
	return b.catchUp(ctx, affected)
}

func (b *Broker) checkShared(next shared, affected func(*topicView) bool) error {
	if err := b.checkTopic(next, catalog.Topic{Partitions: 1}, &topicView{}); err != nil {
		return err
	}
	for _, t := range b.topics.all() {
		if view := t.view.Load(); affected(view) {
			if err := b.checkTopic(next, view.Topic, view); err != nil {
				return fault.New(kerr.InvalidConfig, "that would not suit topic %s: %w", view.Name, err)
			}
		}
	}
	return nil
}

func (b *Broker) checkTopic(from shared, next catalog.Topic, before *topicView) error {
	next.Settings = next.Clone()
	d, err := b.newDraft(from, next, before)
	if err == nil {
		d.policies.closeExcept(before.policies)
	}
	return err
}

func (b *Broker) catchUp(ctx context.Context, affected func(*topicView) bool) error {
	var topics []*topic
	var changes []*change
	for _, t := range b.topics.all() {
		if affected(t.view.Load()) {
			topics, changes = append(topics, t), append(changes, &change{})
		}
	}
	// A change with no survey is done in its first step. Side by side, they share their syncs.
	_ = clock.Each(len(topics), b.tuning.Parallelism, func(i int) error {
		b.startChange(topics[i], changes[i])
		return nil
	})
	for i, c := range changes {
		err := c.await(ctx, topics[i])
		if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return fmt.Errorf("topic %s: %w", topics[i].view.Load().Name, err)
		}
	}
	return nil
}
