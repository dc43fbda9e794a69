package kafka

import (
	"bytes"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// api is one kind of request that the broker serves.
type api struct {
	key        kmsg.Key
	minVersion int16
	maxVersion int16
	serve      handler
}

// handler answers a request. An error closes the connection.
type handler func(*conn, request) error

// apiTable lists all that is served. It drives both the ApiVersions reply and the check of each request.
// Produce stops before version 12, in which a batch joins its transaction by itself.
func apiTable() []api {
	return []api{
		{kmsg.Produce, 0, 11, (*conn).produce},
		{kmsg.Fetch, 4, 18, (*conn).fetch},
		{kmsg.ListOffsets, 1, 11, decoded((*conn).listOffsets)},
		{kmsg.Metadata, 0, 13, decoded((*conn).metadata)},
		{kmsg.OffsetCommit, 2, 10, decoded((*conn).offsetCommit)},
		{kmsg.OffsetFetch, 1, 10, decoded((*conn).offsetFetch)},
		{kmsg.FindCoordinator, 0, 6, decoded((*conn).findCoordinator)},
		{kmsg.JoinGroup, 0, 9, decoded((*conn).joinGroup)},
		{kmsg.Heartbeat, 0, 4, decoded((*conn).heartbeat)},
		{kmsg.LeaveGroup, 0, 5, decoded((*conn).leaveGroup)},
		{kmsg.SyncGroup, 0, 5, decoded((*conn).syncGroup)},
		{kmsg.DescribeGroups, 0, 6, decoded((*conn).describeGroups)},
		{kmsg.ListGroups, 0, 5, decoded((*conn).listGroups)},
		{kmsg.ApiVersions, 0, maxAPIVersionsVersion, (*conn).negotiate},
		{kmsg.CreateTopics, 0, 7, decoded((*conn).createTopics)},
		{kmsg.DeleteTopics, 0, 6, decoded((*conn).deleteTopics)},
		{kmsg.DeleteRecords, 0, 2, decoded((*conn).deleteRecords)},
		{kmsg.InitProducerID, 0, 4, decoded((*conn).initProducerID)},
		{kmsg.OffsetForLeaderEpoch, 2, 4, decoded((*conn).offsetForLeaderEpoch)},
		{kmsg.AddPartitionsToTxn, 0, 3, decoded((*conn).addPartitionsToTxn)},
		{kmsg.AddOffsetsToTxn, 0, 3, decoded((*conn).addOffsetsToTxn)},
		{kmsg.EndTxn, 0, 3, decoded((*conn).endTxn)},
		{kmsg.WriteTxnMarkers, 1, 1, decoded((*conn).writeTxnMarkers)},
		{kmsg.TxnOffsetCommit, 0, 3, decoded((*conn).txnOffsetCommit)},
		{kmsg.DescribeConfigs, 0, 4, decoded((*conn).describeConfigs)},
		{kmsg.AlterConfigs, 0, 2, decoded((*conn).alterConfigs)},
		{kmsg.AlterReplicaLogDirs, 1, 2, decoded((*conn).alterReplicaLogDirs)},
		{kmsg.DescribeLogDirs, 1, 5, decoded((*conn).describeLogDirs)},
		{kmsg.CreatePartitions, 0, 3, decoded((*conn).createPartitions)},
		{kmsg.DeleteGroups, 0, 3, decoded((*conn).deleteGroups)},
		{kmsg.ElectLeaders, 0, 2, decoded((*conn).electLeaders)},
		{kmsg.IncrementalAlterConfigs, 0, 1, decoded((*conn).incrementalAlterConfigs)},
		{kmsg.AlterPartitionAssignments, 0, 1, decoded((*conn).alterPartitionReassignments)},
		{kmsg.ListPartitionReassignments, 0, 0, decoded((*conn).listPartitionReassignments)},
		{kmsg.OffsetDelete, 0, 0, decoded((*conn).offsetDelete)},
		{kmsg.DescribeQuorum, 0, 2, decoded((*conn).describeQuorum)},
		{kmsg.UpdateFeatures, 0, 2, decoded((*conn).updateFeatures)},
		{kmsg.DescribeCluster, 0, 2, decoded((*conn).describeCluster)},
		{kmsg.ConsumerGroupHeartbeat, 0, 1, decoded((*conn).consumerGroupHeartbeat)},
		{kmsg.ConsumerGroupDescribe, 0, 1, decoded((*conn).consumerGroupDescribe)},
		{kmsg.DescribeProducers, 0, 0, decoded((*conn).describeProducers)},
		{kmsg.DescribeTransactions, 0, 0, decoded((*conn).describeTransactions)},
		{kmsg.ListTransactions, 0, 2, decoded((*conn).listTransactions)},
		{kmsg.ListConfigResources, 0, 1, decoded((*conn).listConfigResources)},
		{kmsg.DescribeTopicPartitions, 0, 0, decoded((*conn).describeTopicPartitions)},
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
		body := bytes.Clone(r.body)
		c.server.buffers.giveBack(r.buffer)
		message := r.key.Request().(Request)
		message.SetVersion(r.version)
		if message.ReadFrom(body) != nil {
			return r.malformed()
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
