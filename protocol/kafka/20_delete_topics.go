package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// deleteTopics deletes topics by name or, from version 6, by id.
func (c *conn) deleteTopics(_ context.Context, req *kmsg.DeleteTopicsRequest) *kmsg.DeleteTopicsResponse {
	var references []topicReference
	for _, name := range req.TopicNames {
		references = append(references, topicReference{name: name})
	}
	for _, topic := range req.Topics {
		references = append(references, referTo(topic.Topic, topic.TopicID))
	}
	resp := kmsg.NewPtrDeleteTopicsResponse()
	eachOnce(references, func(r topicReference) topicReference { return r }, func(reference topicReference, err error) {
		info := broker.TopicInfo{Name: reference.name, ID: reference.id}
		if err == nil && reference.byID() {
			info, err = c.findTopic(reference, false)
		}
		if err == nil && !reference.byID() {
			info, err = c.existingTopic(reference.name)
		}
		if err == nil {
			err = c.broker.DeleteTopic(c.session, info.Name)
		}
		result := kmsg.DeleteTopicsResponseTopic{Topic: &info.Name, TopicID: info.ID, ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
		if reference.byID() && info.Name == "" {
			result.Topic = nil
		}
		resp.Topics = append(resp.Topics, result)
	})
	return resp
}
