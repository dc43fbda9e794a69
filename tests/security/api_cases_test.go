package security

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
)

// apiCase is a request about the topic, group and transactional id of one name, which all exist.
type apiCase struct {
	request kmsg.Request
	// also are the rights that it needs besides the one in the API's row.
	also []access.Right
	// filters is set if the reply leaves the name out, and has no error.
	filters bool
}

func needs(request kmsg.Request, also ...access.Right) apiCase {
	return apiCase{request: request, also: also}
}

func lists(request kmsg.Request) apiCase { return apiCase{request: request, filters: true} }

// apiCases has a case for every API that needs a right. The topic is deleted last.
func apiCases(name string, id [16]byte) []apiCase {
	const topic = kmsg.ConfigResourceTypeTopic
	first := []int32{0}
	return []apiCase{
		needs(&kmsg.ProduceRequest{Acks: 1, Topics: []kmsg.ProduceRequestTopic{{Topic: name, TopicID: id, Partitions: make([]kmsg.ProduceRequestTopicPartition, 1)}}}),
		needs(&kmsg.FetchRequest{SessionEpoch: -1, Topics: []kmsg.FetchRequestTopic{{Topic: name, TopicID: id, Partitions: make([]kmsg.FetchRequestTopicPartition, 1)}}}),
		needs(&kmsg.ListOffsetsRequest{Topics: []kmsg.ListOffsetsRequestTopic{{Topic: name, Partitions: make([]kmsg.ListOffsetsRequestTopicPartition, 1)}}}),
		needs(&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}),
		lists(&kmsg.MetadataRequest{}),
		needs(&kmsg.OffsetCommitRequest{Group: name, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: name, TopicID: id, Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 1),
		}}}, access.ReadTopic),
		needs(&kmsg.OffsetFetchRequest{
			Group: name, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: name, Partitions: first}},
			Groups: []kmsg.OffsetFetchRequestGroup{{Group: name, MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: name, TopicID: id, Partitions: first}}}},
		}, access.DescribeTopic),
		needs(&kmsg.FindCoordinatorRequest{CoordinatorKey: name, CoordinatorKeys: []string{name}}),
		needs(&kmsg.JoinGroupRequest{Group: name}),
		needs(&kmsg.HeartbeatRequest{Group: name}),
		needs(&kmsg.LeaveGroupRequest{Group: name}),
		needs(&kmsg.SyncGroupRequest{Group: name, ProtocolType: &name, Protocol: &name}),
		needs(&kmsg.DescribeGroupsRequest{Groups: []string{name}}),
		lists(&kmsg.ListGroupsRequest{}),
		needs(&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name + "-new", NumPartitions: 1, ReplicationFactor: 1}}}),
		needs(&kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: name, Partitions: make([]kmsg.DeleteRecordsRequestTopicPartition, 1)}}}),
		needs(&kmsg.InitProducerIDRequest{TransactionalID: &name, TransactionTimeoutMillis: 60_000, ProducerID: -1, ProducerEpoch: -1}),
		needs(&kmsg.OffsetForLeaderEpochRequest{Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: name, Partitions: make([]kmsg.OffsetForLeaderEpochRequestTopicPartition, 1)}}}),
		needs(&kmsg.AddPartitionsToTxnRequest{TransactionalID: name, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: name, Partitions: first}}}, access.WriteTopic),
		needs(&kmsg.AddOffsetsToTxnRequest{TransactionalID: name, Group: name}, access.ReadGroup),
		needs(&kmsg.EndTxnRequest{TransactionalID: name}),
		needs(&kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: name, Partitions: first}}}}}),
		needs(&kmsg.TxnOffsetCommitRequest{TransactionalID: name, Group: name, Generation: -1, Topics: []kmsg.TxnOffsetCommitRequestTopic{{
			Topic: name, Partitions: make([]kmsg.TxnOffsetCommitRequestTopicPartition, 1),
		}}}, access.ReadGroup, access.ReadTopic),
		needs(&kmsg.DescribeACLsRequest{}),
		needs(&kmsg.CreateACLsRequest{Creations: make([]kmsg.CreateACLsRequestCreation, 1)}),
		needs(&kmsg.DeleteACLsRequest{Filters: make([]kmsg.DeleteACLsRequestFilter, 1)}),
		needs(&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: topic, ResourceName: name}, {ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: name}, {ResourceType: kmsg.ConfigResourceTypeBroker},
		}}, access.DescribeGroupConfigs, access.DescribeClusterConfigs),
		needs(&kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{{ResourceType: topic, ResourceName: name}}}),
		needs(&kmsg.IncrementalAlterConfigsRequest{ValidateOnly: true, Resources: []kmsg.IncrementalAlterConfigsRequestResource{
			{ResourceType: topic, ResourceName: name}, {ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: name}, {ResourceType: kmsg.ConfigResourceTypeBroker},
		}}, access.AlterGroupConfigs, access.AlterClusterConfigs),
		needs(&kmsg.AlterReplicaLogDirsRequest{Dirs: []kmsg.AlterReplicaLogDirsRequestDir{{Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: name, Partitions: first}}}}}),
		{request: &kmsg.DescribeLogDirsRequest{}, also: []access.Right{access.DescribeTopic}, filters: true}, // old versions have no place for an error
		needs(&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: 2}}}),
		needs(&kmsg.ElectLeadersRequest{Topics: []kmsg.ElectLeadersRequestTopic{{Topic: name, Partitions: first}}}),
		needs(&kmsg.AlterPartitionAssignmentsRequest{}),
		needs(&kmsg.ListPartitionReassignmentsRequest{}),
		needs(&kmsg.OffsetDeleteRequest{Group: name, Topics: []kmsg.OffsetDeleteRequestTopic{{Topic: name, Partitions: make([]kmsg.OffsetDeleteRequestTopicPartition, 1)}}}, access.ReadTopic),
		needs(&kmsg.DescribeClientQuotasRequest{}),
		needs(&kmsg.AlterClientQuotasRequest{Entries: make([]kmsg.AlterClientQuotasRequestEntry, 1)}),
		needs(&kmsg.DescribeUserSCRAMCredentialsRequest{}),
		needs(&kmsg.AlterUserSCRAMCredentialsRequest{Deletions: []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: name, Mechanism: 1}}}),
		needs(&kmsg.DescribeQuorumRequest{}),
		needs(&kmsg.UpdateFeaturesRequest{}),
		needs(&kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: name, Partitions: first}}}),
		needs(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{name}}),
		lists(&kmsg.ListTransactionsRequest{DurationFilterMillis: -1}),
		needs(&kmsg.ConsumerGroupHeartbeatRequest{Group: name, MemberID: name, MemberEpoch: 1, SubscribedTopicNames: []string{name}}, access.DescribeTopic),
		needs(&kmsg.ConsumerGroupDescribeRequest{Groups: []string{name}}),
		needs(&kmsg.ListConfigResourcesRequest{}),
		needs(&kmsg.DescribeTopicPartitionsRequest{Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: name}}}),
		lists(&kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 100}),
		needs(&kmsg.DeleteGroupsRequest{Groups: []string{name}}),
		needs(&kmsg.DeleteTopicsRequest{TopicNames: []string{name}, Topics: []kmsg.DeleteTopicsRequestTopic{{TopicID: id}}}),
	}
}
