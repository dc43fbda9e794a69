package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// defaultGrowthTimeout stands in where a client sends no timeout, as several do unless told otherwise.
const defaultGrowthTimeout = 30 * time.Second

// createPartitions grows topics. If the request's timeout comes first, it says so, and the growth goes on.
func (c *conn) createPartitions(ctx context.Context, req *kmsg.CreatePartitionsRequest) *kmsg.CreatePartitionsResponse {
	timeout := time.Duration(req.TimeoutMillis) * time.Millisecond
	if timeout <= 0 {
		timeout = defaultGrowthTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	resp := kmsg.NewPtrCreatePartitionsResponse()
	nameOf := func(topic kmsg.CreatePartitionsRequestTopic) string { return topic.Topic }
	eachOnce(req.Topics, nameOf, func(topic kmsg.CreatePartitionsRequestTopic, err error) {
		if err == nil {
			err = c.checkNewAssignments(topic)
		}
		if err == nil {
			err = c.broker.GrowTopic(ctx, c.session, topic.Topic, topic.Count, req.ValidateOnly)
		}
		resp.Topics = append(resp.Topics, kmsg.CreatePartitionsResponseTopic{Topic: topic.Topic, ErrorCode: fault.Code(err), ErrorMessage: errorText(err)})
	})
	return resp
}

func (c *conn) checkNewAssignments(topic kmsg.CreatePartitionsRequestTopic) error {
	if len(topic.Assignment) == 0 {
		return nil
	}
	info, err := c.existingTopic(topic.Topic)
	if err != nil || topic.Count <= info.Partitions {
		return err // the broker refuses a count that is no growth
	}
	if added := int(topic.Count - info.Partitions); added != len(topic.Assignment) {
		return fault.New(kerr.InvalidReplicaAssignment, "the request adds %d partitions, but assigns %d", added, len(topic.Assignment))
	}
	for _, assignment := range topic.Assignment {
		if err := checkReplicas(assignment.Replicas); err != nil {
			return err
		}
	}
	return nil
}
