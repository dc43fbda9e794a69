package kafka

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// describeLogDirs describes the data directory, and the size of those partitions asked for that exist.
func (c *conn) describeLogDirs(_ context.Context, req *kmsg.DescribeLogDirsRequest) *kmsg.DescribeLogDirsResponse {
	resp := kmsg.NewPtrDescribeLogDirsResponse()
	directory, err := c.broker.DataDirectory(c.session)
	if err != nil {
		resp.ErrorCode = fault.Code(err)
		return resp
	}
	wanted := map[string][]int32{}
	for _, topic := range req.Topics {
		wanted[topic.Topic] = append(wanted[topic.Topic], topic.Partitions...)
	}
	if req.Topics == nil {
		for _, info := range c.broker.Topics(c.session) {
			for partition := range info.Partitions {
				wanted[info.Name] = append(wanted[info.Name], partition)
			}
		}
	}
	described := kmsg.DescribeLogDirsResponseDir{Dir: directory.Path, TotalBytes: directory.TotalBytes, UsableBytes: directory.FreeBytes}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if sizes := c.partitionSizes(name, wanted[name]); len(sizes) > 0 {
			described.Topics = append(described.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: name, Partitions: sizes})
		}
	}
	resp.Dirs = append(resp.Dirs, described)
	return resp
}

func (c *conn) partitionSizes(topic string, partitions []int32) (sizes []kmsg.DescribeLogDirsResponseDirTopicPartition) {
	description, err := c.broker.DescribeTopic(c.session, topic)
	if err != nil {
		return nil
	}
	slices.Sort(partitions)
	for _, partition := range slices.Compact(partitions) {
		if partition >= 0 && int(partition) < len(description.Partitions) {
			sizes = append(sizes, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: partition, Size: description.Partitions[partition].Bytes})
		}
	}
	return sizes
}
