package kafka

// What the APIs that manage topics have in common.

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/fault"
)

// topicReference is a topic's id or its name.
type topicReference struct {
	name string
	id   [16]byte
}

// referTo prefers the id, beside which some clients send an empty name.
func referTo(name *string, id [16]byte) topicReference {
	if name == nil || id != [16]byte{} {
		return topicReference{id: id}
	}
	return topicReference{name: *name}
}

func (r topicReference) byID() bool { return r.id != [16]byte{} }

// existingTopic is for the APIs that call a topic with an invalid name unknown, like any other that does not exist.
func (c *conn) existingTopic(name string) (broker.TopicInfo, error) {
	info, err := c.findTopic(topicReference{name: name}, false)
	if errors.Is(err, kerr.InvalidTopicException) {
		err = fault.New(kerr.UnknownTopicOrPartition, "there is no topic %.249q", name)
	}
	return info, err
}

// findTopic looks a topic up. With an error it returns what the reference said, for the reply to echo.
func (c *conn) findTopic(r topicReference, autoCreate bool) (info broker.TopicInfo, err error) {
	if r.byID() {
		info, err = c.broker.TopicByID(c.session, r.id)
	} else {
		info, err = c.broker.Topic(c.session, r.name, autoCreate)
	}
	if err != nil {
		info = broker.TopicInfo{Name: r.name, ID: r.id}
	}
	return info, err
}

// checkReplicas accepts the only assignment that one broker can honour.
func checkReplicas(replicas []int32) error {
	if len(replicas) != 1 || replicas[0] != nodeID {
		return fault.New(kerr.InvalidReplicaAssignment, "a partition cannot be assigned to brokers %v: the only broker is %d", replicas, nodeID)
	}
	return nil
}
