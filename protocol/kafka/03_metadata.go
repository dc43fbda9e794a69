package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/broker"
	"weir/core/fault"
)

// operationsOn returns what the client may do to a resource, one bit for each operation.
func (c *conn) operationsOn(kind kmsg.ACLResourceType, name string) int32 {
	if kind == kmsg.ACLResourceTypeCluster && !c.session.May(access.DescribeCluster, "") {
		return 0
	}
	return int32(c.session.Rights().On(kind, name))
}

// metadata describes the broker and the topics asked for, and may create those that are missing.
func (c *conn) metadata(_ context.Context, req *kmsg.MetadataRequest) *kmsg.MetadataResponse {
	resp := kmsg.NewPtrMetadataResponse()
	resp.Brokers = []kmsg.MetadataResponseBroker{{NodeID: nodeID, Host: c.advertised.host, Port: c.advertised.port}}
	resp.ClusterID = new(c.broker.ClusterID())
	resp.ControllerID = nodeID
	if req.IncludeClusterAuthorizedOperations {
		resp.AuthorizedOperations = c.operationsOn(kmsg.ACLResourceTypeCluster, "")
	}
	lists := partitionLists{}
	// Version 0 has no null array, so there an empty one means all.
	if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
		for _, info := range c.broker.Topics(c.session) {
			resp.Topics = append(resp.Topics, c.topicMetadata(req, info, lists))
		}
		return resp
	}
	autoCreate := req.Version < 4 || req.AllowAutoTopicCreation
	described := map[topicReference]bool{} // or a short request could repeat a wide topic into a huge reply
	for _, wanted := range req.Topics {
		reference := referTo(wanted.Topic, wanted.TopicID)
		if described[reference] {
			continue
		}
		described[reference] = true
		info, err := c.findTopic(reference, autoCreate)
		topic := c.topicMetadata(req, info, lists)
		topic.ErrorCode = fault.Code(err)
		if err != nil && req.Version >= 12 && reference.byID() {
			topic.Topic = nil
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (c *conn) topicMetadata(req *kmsg.MetadataRequest, info broker.TopicInfo, lists partitionLists) kmsg.MetadataResponseTopic {
	topic := kmsg.NewMetadataResponseTopic()
	topic.Topic, topic.TopicID, topic.IsInternal = &info.Name, info.ID, info.Internal()
	if req.IncludeTopicAuthorizedOperations && c.session.May(access.DescribeTopic, info.Name) {
		topic.AuthorizedOperations = c.operationsOn(kmsg.ACLResourceTypeTopic, info.Name)
	}
	topic.Partitions = lists.of(info)
	return topic
}

// partitionLists lets a reply's topics of one leader epoch share a list, which takes four times the memory of its encoding.
type partitionLists map[int32][]kmsg.MetadataResponseTopicPartition

func (lists partitionLists) of(info broker.TopicInfo) []kmsg.MetadataResponseTopicPartition {
	list := lists[info.LeaderEpoch]
	if len(list) < int(info.Partitions) {
		replicas := []int32{nodeID}
		list = make([]kmsg.MetadataResponseTopicPartition, info.Partitions)
		for i := range list {
			list[i] = kmsg.MetadataResponseTopicPartition{
				Partition: int32(i), Leader: nodeID, LeaderEpoch: info.LeaderEpoch, Replicas: replicas, ISR: replicas,
			}
		}
		lists[info.LeaderEpoch] = list
	}
	return list[:info.Partitions]
}
