package broker

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/group"
)

// standing is what a session knows of its rights.
type standing struct {
	// store is nil if the broker is not secured.
	store      *access.Store
	byPassword bool
	loggedInAt int64
	rights     *access.Rights
	// The session has been seen to write as this producer under this transactional id.
	transactionalID string
	producerID      int64
}

// Secured reports whether whatever is not allowed is denied.
func (b *Broker) Secured() bool { return b.secured }

// LogIn makes the session a user's, who has shown either a stored user's password or a certificate.
func (s *Session) LogIn(name string, byPassword bool) {
	s.Principal, s.standing = access.UserPrefix+name, standing{store: s.standing.store, byPassword: byPassword}
	if store := s.standing.store; store != nil {
		s.standing.loggedInAt = store.Revision()
	}
}

// Rights returns what the session may do now.
func (s *Session) Rights() *access.Rights {
	if st := &s.standing; st.store != nil {
		who := access.Identity{Principal: s.Principal, Host: s.Host, ByPassword: st.byPassword, LoggedInAt: st.loggedInAt}
		st.rights = st.store.RightsOf(who, st.rights)
	}
	return s.standing.rights
}

func (s *Session) login() group.Login {
	return group.Login{Principal: s.Principal, ByPassword: s.standing.byPassword}
}

// readRights follows the rights of a group's member. It may have joined before a restart, so whoever has its name now is its user.
func (b *Broker) readRights(login group.Login, host string) func(topic string) bool {
	s := &Session{Principal: login.Principal, Host: host, standing: standing{byPassword: login.ByPassword, loggedInAt: math.MaxInt64}}
	if b.secured {
		s.standing.store = b.access
	}
	return func(topic string) bool { return s.May(access.ReadTopic, topic) }
}

// May reports whether the session has a right on the named resource. The cluster needs no name.
func (s *Session) May(right access.Right, name string) bool {
	return s.standing.store == nil || s.Rights().Allow(right, name)
}

// Authorize is May, with the error that Kafka gives for a lack of the right.
func (s *Session) Authorize(right access.Right, name string) error {
	if s.May(right, name) {
		return nil
	}
	return right.Denial(s.Principal, name)
}

// permitted takes over a list, and keeps the items on which the session has a right.
func permitted[Item any](s *Session, right access.Right, items []Item, nameOf func(Item) string) []Item {
	return slices.DeleteFunc(items, func(item Item) bool { return !s.May(right, nameOf(item)) })
}

// topicFor asks for the right first, so that the answer does not tell a stranger whether the topic exists.
func (b *Broker) topicFor(s *Session, right access.Right, name string) (*topic, error) {
	if err := s.Authorize(right, name); err != nil {
		return nil, err
	}
	return b.topics.named(name)
}

// topicWithIDFor never tells a stranger the topic's name.
func (b *Broker) topicWithIDFor(s *Session, right access.Right, id [16]byte) (*topic, error) {
	t := b.topics.withID(id)
	if t == nil {
		return nil, unknownTopicID(id)
	}
	if !s.May(right, t.view.Load().Name) {
		return nil, right.Denial(s.Principal, catalog.TopicID(id).String())
	}
	return t, nil
}

// screenOffsets sets Err on the partitions of the topics on which the session lacks a right.
func (s *Session) screenOffsets(right access.Right, topics []group.TopicOffsets) {
	for _, t := range topics {
		denial := s.Authorize(right, t.Topic)
		for i := 0; denial != nil && i < len(t.Partitions); i++ {
			// Without a name, the topic went by an id that has been refused already.
			if p := &t.Partitions[i]; t.Topic != "" || p.Err == nil {
				p.Position, p.Err = group.NoPosition, denial
			}
		}
	}
}

func (s *Session) authorizeProducer(transactionalID *string) error {
	if transactionalID != nil {
		return s.Authorize(access.WriteTransaction, *transactionalID)
	}
	if s.Rights().AllowAny(access.WriteTopic) {
		return nil
	}
	return s.Authorize(access.IdempotentWrite, "")
}

// authorizeProposal asks for what CreatePartitions and AlterConfigs would need.
func (s *Session) authorizeProposal(topic string, p Proposal) error {
	if p.Partitions != 0 {
		if err := s.Authorize(access.AlterTopic, topic); err != nil || len(p.Set)+len(p.Unset) == 0 {
			return err
		}
	}
	return s.Authorize(access.AlterTopicConfigs, topic)
}

// authorizeBeat also has the member's pattern match only the topics that it may describe.
func (s *Session) authorizeBeat(request *group.BeatRequest) error {
	if err := s.Authorize(access.ReadGroup, request.Group); err != nil {
		return err
	}
	for _, topic := range request.Topics {
		if err := s.Authorize(access.DescribeTopic, topic); err != nil {
			return err
		}
	}
	if rights := s.Rights(); rights != nil {
		request.Sight = group.Sight{Revision: rights.Revision(), Sees: func(topic string) bool { return rights.Allow(access.DescribeTopic, topic) }}
	}
	return nil
}

func (s *Session) authorizeAssignments(d group.ConsumerDescription) error {
	for _, member := range d.Members {
		for _, t := range slices.Concat(member.Assigned, member.Target) {
			if !s.May(access.DescribeTopic, t.Name) {
				return fault.New(kerr.TopicAuthorizationFailed, "the group reads a topic that %s may not describe", s.Principal)
			}
		}
	}
	return nil
}

// nameOfTopic is empty for a topic that has just been deleted.
func (b *Broker) nameOfTopic(id catalog.TopicID) string {
	if t := b.topics.withID(id); t != nil {
		return t.view.Load().Name
	}
	return ""
}

// SettingsIfCreated returns the settings that a new topic would have.
func (b *Broker) SettingsIfCreated(s *Session, name string, own catalog.Values) (catalog.Layers, error) {
	if err := s.Authorize(access.DescribeTopicConfigs, name); err != nil {
		return catalog.Layers{}, err
	}
	layers := catalog.Settings{}.Over(b.topics.current().defaults)
	layers.Topic = own
	return layers, nil
}

// CheckPartition tells whoever may describe the cluster why a partition does not exist, if it does not.
func (b *Broker) CheckPartition(s *Session, topic string, partition int32) error {
	if err := s.Authorize(access.DescribeCluster, ""); err != nil || b.partitionExists(topic, partition) {
		return err
	}
	return fault.New(kerr.UnknownTopicOrPartition, "there is no partition %d of topic %.249q", partition, topic)
}

// screenDescription takes out what Kafka's APIs would tell only for a further right.
func (s *Session) screenDescription(d *TopicDescription) {
	if !s.May(access.ReadTopic, d.Name) {
		d.Producers = []ProducerInfo{}
	}
	for i := 0; i < len(d.Generations) && !s.May(access.DescribeTopicConfigs, d.Name); i++ {
		d.Generations[i].Params = nil
	}
}
