package tests

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

func (w *wire) metadata(version int16, topic string, autoCreate bool) kmsg.MetadataResponseTopic {
	w.t.Helper()
	request := &kmsg.MetadataRequest{Version: version, Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}, AllowAutoTopicCreation: autoCreate}
	return wireAsk[*kmsg.MetadataResponse](w, request).Topics[0]
}

func TestWireMetadataListsAndCreatesTopics(t *testing.T) {
	broker := harness.Start(t)
	w := dialWire(t, broker)
	w.eachVersion(kmsg.Metadata, func(version int16) {
		topic := fmt.Sprint("v", version)
		if version >= 4 {
			wireCode(t, w.metadata(version, topic, false).ErrorCode, kerr.UnknownTopicOrPartition)
			none := wireAsk[*kmsg.MetadataResponse](w, &kmsg.MetadataRequest{Version: version, Topics: []kmsg.MetadataRequestTopic{}})
			wireEqual(t, "the topics when none is asked for", len(none.Topics), 0)
		}
		wireEqual(t, "the leader", w.metadata(version, topic, true).Partitions[0].Leader, 1)
		wireCode(t, w.metadata(version, "a/b", true).ErrorCode, kerr.InvalidTopicException)
		all := wireAsk[*kmsg.MetadataResponse](w, &kmsg.MetadataRequest{Version: version})
		wireEqual(t, "the number of topics", len(all.Topics), int(version)+1)
		wireEqual(t, "the address", fmt.Sprint(all.Brokers[0].Host, ":", all.Brokers[0].Port), broker.Addr)
	})
	byID := wireAsk[*kmsg.MetadataResponse](w, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{
		{TopicID: w.metadata(12, "v0", false).TopicID}, {TopicID: [16]byte{1}},
	}}).Topics
	wireEqual(t, "the name", *byID[0].Topic, "v0")
	wireCode(t, byID[1].ErrorCode, kerr.UnknownTopicID)
}

func TestWireCreatesGrowsAndDeletesTopics(t *testing.T) {
	w := dialWire(t, harness.Start(t))
	type topic = kmsg.CreateTopicsRequestTopic
	create := func(version int16, validateOnly bool, topics ...topic) int16 {
		return wireAsk[*kmsg.CreateTopicsResponse](w, &kmsg.CreateTopicsRequest{Version: version, Topics: topics, ValidateOnly: validateOnly}).Topics[0].ErrorCode
	}
	plain := func(name string) topic { return topic{Topic: name, NumPartitions: 2, ReplicationFactor: 1} }
	w.eachVersion(kmsg.CreateTopics, func(version int16) {
		wireCode(t, create(version, false, plain(fmt.Sprint("v", version))), nil)
		wireCode(t, create(version, false, plain("v0")), kerr.TopicAlreadyExists)
	})
	wireCode(t, create(7, true, plain("x")), nil)
	wireCode(t, create(7, false, plain("x"), plain("x")), kerr.InvalidRequest)
	wireCode(t, create(7, false, topic{Topic: "x", ReplicationFactor: 1}), kerr.InvalidPartitions)
	wireCode(t, create(7, false, topic{Topic: "x", NumPartitions: 1, ReplicationFactor: 3}), kerr.InvalidReplicationFactor)
	elsewhere := []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{2}}}
	wireCode(t, create(7, false, topic{Topic: "x", NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: elsewhere}), kerr.InvalidReplicaAssignment)
	wireCode(t, w.metadata(12, "x", false).ErrorCode, kerr.UnknownTopicOrPartition)

	w.eachVersion(kmsg.CreatePartitions, func(version int16) {
		request := &kmsg.CreatePartitionsRequest{Version: version, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: "v0", Count: 3 + int32(version)}}}
		wireCode(t, wireAsk[*kmsg.CreatePartitionsResponse](w, request).Topics[0].ErrorCode, nil)
		wireCode(t, wireAsk[*kmsg.CreatePartitionsResponse](w, request).Topics[0].ErrorCode, kerr.InvalidPartitions)
		wireEqual(t, "the partition count", len(w.metadata(12, "v0", false).Partitions), 3+int(version))
	})
	w.eachVersion(kmsg.DeleteTopics, func(version int16) {
		name := fmt.Sprint("v", version)
		request := &kmsg.DeleteTopicsRequest{Version: version, TopicNames: []string{name}, Topics: []kmsg.DeleteTopicsRequestTopic{{TopicID: w.metadata(12, name, false).TopicID}}}
		wireCode(t, wireAsk[*kmsg.DeleteTopicsResponse](w, request).Topics[0].ErrorCode, nil)
		wireCode(t, w.metadata(12, name, false).ErrorCode, kerr.UnknownTopicOrPartition)
	})
}

func TestWireSettingsShowTheirSources(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1, "segment.ms=5000")
	w := dialWire(t, broker)
	const topic, node = kmsg.ConfigResourceTypeTopic, kmsg.ConfigResourceTypeBroker
	expect := func(kind kmsg.ConfigResourceType, resource, name, value string, source kmsg.ConfigSource) {
		t.Helper()
		found := wireAsk[*kmsg.DescribeConfigsResponse](w, &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kind, ResourceName: resource, ConfigNames: []string{name}},
		}}).Resources[0].Configs
		wireEqual(t, name, fmt.Sprint(len(found), *found[0].Value, found[0].Source), fmt.Sprint(1, value, source))
	}
	edit := func(kind kmsg.ConfigResourceType, resource string, op kmsg.IncrementalAlterConfigOp, name, value string) int16 {
		return wireAsk[*kmsg.IncrementalAlterConfigsResponse](w, &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{
			{ResourceType: kind, ResourceName: resource, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Op: op, Value: &value}}},
		}}).Resources[0].ErrorCode
	}
	expect(topic, "t", "retention.ms", "604800000", kmsg.ConfigSourceDefaultConfig)
	wireCode(t, edit(node, "", kmsg.IncrementalAlterConfigOpSet, "log.retention.ms", "2000"), nil)
	expect(node, "", "log.retention.ms", "2000", kmsg.ConfigSourceDynamicDefaultBrokerConfig)
	expect(node, "1", "log.retention.ms", "2000", kmsg.ConfigSourceDynamicBrokerConfig)
	expect(node, "1", "num.partitions", "1", kmsg.ConfigSourceDefaultConfig)
	wireCode(t, edit(topic, "t", kmsg.IncrementalAlterConfigOpSet, "retention.ms", "3000"), nil)
	expect(topic, "t", "retention.ms", "3000", kmsg.ConfigSourceDynamicTopicConfig)
	wireCode(t, edit(topic, "t", kmsg.IncrementalAlterConfigOpDelete, "retention.ms", ""), nil)
	expect(topic, "t", "retention.ms", "2000", kmsg.ConfigSourceDynamicDefaultBrokerConfig)

	wireCode(t, edit(topic, "t", kmsg.IncrementalAlterConfigOpAppend, "cleanup.policy", "delete"), nil)
	expect(topic, "t", "cleanup.policy", "delete", kmsg.ConfigSourceDynamicTopicConfig)
	wireCode(t, edit(topic, "t", kmsg.IncrementalAlterConfigOpAppend, "retention.ms", "1"), kerr.InvalidConfig)
	wireCode(t, edit(topic, "t", kmsg.IncrementalAlterConfigOpSet, "retension.ms", "1"), kerr.InvalidConfig)
	wireCode(t, edit(topic, "missing", kmsg.IncrementalAlterConfigOpSet, "retention.ms", "1"), kerr.UnknownTopicOrPartition)
	wireCode(t, edit(node, "2", kmsg.IncrementalAlterConfigOpSet, "log.retention.ms", "1"), kerr.InvalidRequest)

	expect(topic, "t", "segment.ms", "5000", kmsg.ConfigSourceDynamicTopicConfig)
	replaced := wireAsk[*kmsg.AlterConfigsResponse](w, &kmsg.AlterConfigsRequest{Version: 2, Resources: []kmsg.AlterConfigsRequestResource{
		{ResourceType: topic, ResourceName: "t", Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: "retention.bytes", Value: new("9")}}},
	}})
	wireCode(t, replaced.Resources[0].ErrorCode, nil)
	expect(topic, "t", "retention.bytes", "9", kmsg.ConfigSourceDynamicTopicConfig)
	expect(topic, "t", "segment.ms", "604800000", kmsg.ConfigSourceDefaultConfig)
}
