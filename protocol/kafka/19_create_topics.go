package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/fault"
)

// createTopics creates topics, and reports the settings that each has, or would have.
func (c *conn) createTopics(_ context.Context, req *kmsg.CreateTopicsRequest) *kmsg.CreateTopicsResponse {
	resp := kmsg.NewPtrCreateTopicsResponse()
	nameOf := func(topic kmsg.CreateTopicsRequestTopic) string { return topic.Topic }
	eachOnce(req.Topics, nameOf, func(topic kmsg.CreateTopicsRequestTopic, err error) {
		result := kmsg.NewCreateTopicsResponseTopic()
		if err == nil {
			err = c.nameErrorFirst(topic.Topic, c.createTopic(topic, req.ValidateOnly, &result))
		}
		result.Topic, result.ErrorCode, result.ErrorMessage = topic.Topic, fault.Code(err), errorText(err)
		resp.Topics = append(resp.Topics, result)
	})
	return resp
}

// nameErrorFirst prefers what is wrong with a topic's name to any other error. Clients that create a topic unless it
// exists count on TOPIC_ALREADY_EXISTS, whatever else they ask for.
func (c *conn) nameErrorFirst(name string, err error) error {
	if err == nil {
		return nil
	}
	_, nameErr := c.broker.CreateTopic(c.session, broker.NewTopic{Name: name, Partitions: -1, Replicas: -1, ValidateOnly: true})
	if errors.Is(nameErr, kerr.TopicAlreadyExists) || errors.Is(nameErr, kerr.InvalidTopicException) || access.IsDenial(nameErr) {
		return nameErr
	}
	return err
}

func (c *conn) createTopic(topic kmsg.CreateTopicsRequestTopic, validateOnly bool, result *kmsg.CreateTopicsResponseTopic) error {
	partitions, err := wantedPartitions(topic)
	if err != nil {
		return err
	}
	settings := catalog.Values{}
	for _, config := range topic.Configs {
		if config.Value == nil {
			return fault.New(kerr.InvalidConfig, "the setting %.80q has a null value", config.Name)
		}
		settings[config.Name] = *config.Value
	}
	info, err := c.broker.CreateTopic(c.session, broker.NewTopic{
		Name: topic.Topic, Partitions: partitions, Replicas: topic.ReplicationFactor, Settings: settings, ValidateOnly: validateOnly,
	})
	if err != nil {
		return err
	}
	result.TopicID, result.NumPartitions, result.ReplicationFactor = info.ID, info.Partitions, 1

	layers, err := c.broker.TopicSettings(c.session, topic.Topic)
	if validateOnly {
		layers, err = c.broker.SettingsIfCreated(c.session, topic.Topic, settings)
	}
	if result.ConfigErrorCode = fault.Code(err); err == nil {
		for _, setting := range catalog.Describe(layers) {
			result.Configs = append(result.Configs, kmsg.CreateTopicsResponseTopicConfig{
				Name: setting.Name, Value: nullIfEmpty(setting.Value), ReadOnly: setting.ReadOnly, Source: setting.Source.Kafka(),
			})
		}
	}
	return nil
}

// wantedPartitions returns the count that a request gives, outright or by assigning each partition to a broker.
func wantedPartitions(topic kmsg.CreateTopicsRequestTopic) (int32, error) {
	count := len(topic.ReplicaAssignment)
	if count == 0 {
		return topic.NumPartitions, nil
	}
	if topic.NumPartitions != -1 || topic.ReplicationFactor != -1 {
		return 0, fault.New(kerr.InvalidRequest, "with a replica assignment, the partition count and the replication factor must be -1")
	}
	assigned := make([]bool, count)
	for _, assignment := range topic.ReplicaAssignment {
		if assignment.Partition < 0 || int(assignment.Partition) >= count || assigned[assignment.Partition] {
			return 0, fault.New(kerr.InvalidReplicaAssignment, "the assignment must name each of the partitions 0 to %d once", count-1)
		}
		assigned[assignment.Partition] = true
		if err := checkReplicas(assignment.Replicas); err != nil {
			return 0, err
		}
	}
	return int32(count), nil
}
