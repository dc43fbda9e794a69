package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
)

// api is one kind of request that the broker serves.
type api struct {
	key        kmsg.Key
	minVersion int16
	maxVersion int16
	// right is the chief one that the request needs. The broker's method asks for it, or the handler if there is none.
	right access.Right
	serve handler
}

// Rights returns the chief right that each API needs.
func Rights() map[kmsg.Key]access.Right {
	rights := map[kmsg.Key]access.Right{}
	for _, row := range apiTable() {
		rights[row.key] = row.right
	}
	return rights
}

// handler answers a request. An error closes the connection.
type handler func(*conn, request) error

// apiTable lists all that is served. It drives both the ApiVersions reply and the check of each request.
// Produce stops before version 12, in which a batch joins its transaction by itself.
func apiTable() []api {
	return []api{
		{kmsg.Produce, 0, 11, access.WriteTopic, (*conn).produce},
		{kmsg.Fetch, 4, 18, access.ReadTopic, (*conn).fetch},
		{kmsg.ListOffsets, 1, 11, access.DescribeTopic, decoded((*conn).listOffsets)},
		{kmsg.Metadata, 0, 13, access.DescribeTopic, decoded((*conn).metadata)},
		{kmsg.OffsetCommit, 2, 10, access.ReadGroup, decoded((*conn).offsetCommit)},
		{kmsg.OffsetFetch, 1, 10, access.DescribeGroup, decoded((*conn).offsetFetch)},
		{kmsg.FindCoordinator, 0, 6, access.DescribeGroup, decoded((*conn).findCoordinator)},
		{kmsg.JoinGroup, 0, 9, access.ReadGroup, decoded((*conn).joinGroup)},
		{kmsg.Heartbeat, 0, 4, access.ReadGroup, decoded((*conn).heartbeat)},
		{kmsg.LeaveGroup, 0, 5, access.ReadGroup, decoded((*conn).leaveGroup)},
		{kmsg.SyncGroup, 0, 5, access.ReadGroup, decoded((*conn).syncGroup)},
		{kmsg.DescribeGroups, 0, 6, access.DescribeGroup, decoded((*conn).describeGroups)},
		{kmsg.ListGroups, 0, 5, access.DescribeGroup, decoded((*conn).listGroups)},
		{kmsg.SASLHandshake, 0, 1, access.Public, decoded((*conn).saslHandshake)},
		{kmsg.ApiVersions, 0, maxAPIVersionsVersion, access.Public, (*conn).negotiate},
		{kmsg.CreateTopics, 0, 7, access.CreateTopic, decoded((*conn).createTopics)},
		{kmsg.DeleteTopics, 0, 6, access.DeleteTopic, decoded((*conn).deleteTopics)},
		{kmsg.DeleteRecords, 0, 2, access.DeleteTopic, decoded((*conn).deleteRecords)},
		{kmsg.InitProducerID, 0, 4, access.WriteTransaction, decoded((*conn).initProducerID)},
		{kmsg.OffsetForLeaderEpoch, 2, 4, access.DescribeTopic, decoded((*conn).offsetForLeaderEpoch)},
		{kmsg.AddPartitionsToTxn, 0, 3, access.WriteTransaction, decoded((*conn).addPartitionsToTxn)},
		{kmsg.AddOffsetsToTxn, 0, 3, access.WriteTransaction, decoded((*conn).addOffsetsToTxn)},
		{kmsg.EndTxn, 0, 3, access.WriteTransaction, decoded((*conn).endTxn)},
		{kmsg.WriteTxnMarkers, 1, 1, access.AlterCluster, decoded((*conn).writeTxnMarkers)},
		{kmsg.TxnOffsetCommit, 0, 3, access.WriteTransaction, decoded((*conn).txnOffsetCommit)},
		{kmsg.DescribeACLs, 1, 3, access.DescribeCluster, decoded((*conn).describeACLs)},
		{kmsg.CreateACLs, 1, 3, access.AlterCluster, decoded((*conn).createACLs)},
		{kmsg.DeleteACLs, 1, 3, access.AlterCluster, decoded((*conn).deleteACLs)},
		{kmsg.DescribeConfigs, 0, 4, access.DescribeTopicConfigs, decoded((*conn).describeConfigs)},
		{kmsg.AlterConfigs, 0, 2, access.AlterTopicConfigs, decoded((*conn).alterConfigs)},
		{kmsg.AlterReplicaLogDirs, 1, 2, access.AlterCluster, decoded((*conn).alterReplicaLogDirs)},
		{kmsg.DescribeLogDirs, 1, 5, access.DescribeCluster, decoded((*conn).describeLogDirs)},
		{kmsg.SASLAuthenticate, 0, 2, access.Public, decoded((*conn).saslAuthenticate)},
		{kmsg.CreatePartitions, 0, 3, access.AlterTopic, decoded((*conn).createPartitions)},
		{kmsg.DeleteGroups, 0, 3, access.DeleteGroup, decoded((*conn).deleteGroups)},
		{kmsg.ElectLeaders, 0, 2, access.AlterCluster, decoded((*conn).electLeaders)},
		{kmsg.IncrementalAlterConfigs, 0, 1, access.AlterTopicConfigs, decoded((*conn).incrementalAlterConfigs)},
		{kmsg.AlterPartitionAssignments, 0, 1, access.AlterCluster, decoded((*conn).alterPartitionReassignments)},
		{kmsg.ListPartitionReassignments, 0, 0, access.DescribeCluster, decoded((*conn).listPartitionReassignments)},
		{kmsg.OffsetDelete, 0, 0, access.DeleteGroup, decoded((*conn).offsetDelete)},
		{kmsg.DescribeClientQuotas, 0, 1, access.DescribeClusterConfigs, decoded((*conn).describeClientQuotas)},
		{kmsg.AlterClientQuotas, 0, 1, access.AlterClusterConfigs, decoded((*conn).alterClientQuotas)},
		{kmsg.DescribeUserSCRAMCredentials, 0, 0, access.DescribeCluster, decoded((*conn).describeUserCredentials)},
		{kmsg.AlterUserSCRAMCredentials, 0, 0, access.AlterCluster, decoded((*conn).alterUserCredentials)},
		{kmsg.DescribeQuorum, 0, 2, access.DescribeCluster, decoded((*conn).describeQuorum)},
		{kmsg.UpdateFeatures, 0, 2, access.AlterCluster, decoded((*conn).updateFeatures)},
		{kmsg.DescribeCluster, 0, 2, access.LoggedIn, decoded((*conn).describeCluster)},
		{kmsg.ConsumerGroupHeartbeat, 0, 1, access.ReadGroup, decoded((*conn).consumerGroupHeartbeat)},
		{kmsg.ConsumerGroupDescribe, 0, 1, access.DescribeGroup, decoded((*conn).consumerGroupDescribe)},
		{kmsg.DescribeProducers, 0, 0, access.ReadTopic, decoded((*conn).describeProducers)},
		{kmsg.DescribeTransactions, 0, 0, access.DescribeTransaction, decoded((*conn).describeTransactions)},
		{kmsg.ListTransactions, 0, 2, access.DescribeTransaction, decoded((*conn).listTransactions)},
		{kmsg.GetTelemetrySubscriptions, 0, 0, access.LoggedIn, decoded((*conn).getTelemetrySubscriptions)},
		{kmsg.PushTelemetry, 0, 0, access.LoggedIn, decoded((*conn).pushTelemetry)},
		{kmsg.ListConfigResources, 0, 1, access.DescribeClusterConfigs, decoded((*conn).listConfigResources)},
		{kmsg.DescribeTopicPartitions, 0, 0, access.DescribeTopic, decoded((*conn).describeTopicPartitions)},
	}
}

// apiIndex is the table by key. A key that is not served has no handler.
type apiIndex []indexedAPI

type indexedAPI struct {
	api
	firstFlexible int16
}

func indexAPIs() apiIndex {
	index := make(apiIndex, kmsg.MaxKey+1)
	for _, row := range apiTable() {
		probe := row.key.Request()
		for probe.SetVersion(0); !probe.IsFlexible() && probe.GetVersion() <= row.maxVersion; {
			probe.SetVersion(probe.GetVersion() + 1)
		}
		index[row.key] = indexedAPI{api: row, firstFlexible: probe.GetVersion()}
	}
	return index
}

// check refuses what is not served, and tells whether the request has the flexible encoding.
func (index apiIndex) check(key kmsg.Key, version int16) (flexible bool, err error) {
	if key < 0 || int(key) >= len(index) || index[key].serve == nil {
		return false, fmt.Errorf("API key %d (%s) is not served", key, key.Name())
	}
	row := &index[key]
	switch {
	case version >= row.minVersion && version <= row.maxVersion:
		return version >= row.firstFlexible, nil
	case key == kmsg.ApiVersions:
		return false, nil // answered in any version, or a client could not learn which to use
	}
	return false, fmt.Errorf("%s v%d is not served: use v%d to v%d", key.Name(), version, row.minVersion, row.maxVersion)
}

// decoded makes a handler of a function from kmsg's request to its response. The function may keep the request's slices.
func decoded[Request kmsg.Request, Response kmsg.Response](answer func(*conn, context.Context, Request) Response) handler {
	return func(c *conn, r request) error {
		message := r.key.Request().(Request)
		share, err := c.server.decode(r, message)
		if err != nil {
			return err
		}
		if share > 0 {
			defer c.server.elements.others.Release(share)
		}
		return c.reply(r.header, answer(c, c.ctx, message))
	}
}

func (c *conn) reply(h header, response kmsg.Response) error {
	response.SetVersion(h.version)
	e := h.beginReply(c.out.pending)
	if e.bytes = response.AppendTo(e.bytes); e.bytes == nil {
		return fmt.Errorf("the reply to %s v%d has a field too long for the protocol", h.key.Name(), h.version)
	}
	c.out.pending = e.endReply(0)
	return c.out.flush()
}
