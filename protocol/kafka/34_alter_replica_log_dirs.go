package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// alterReplicaLogDirs moves partitions between data directories. There is one, and every partition is in it already.
func (c *conn) alterReplicaLogDirs(_ context.Context, req *kmsg.AlterReplicaLogDirsRequest) *kmsg.AlterReplicaLogDirsResponse {
	resp := kmsg.NewPtrAlterReplicaLogDirsResponse()
	directory, directoryErr := c.broker.DataDirectory(c.session)
	for _, wanted := range req.Dirs {
		for _, topic := range wanted.Topics {
			answers := kmsg.AlterReplicaLogDirsResponseTopic{Topic: topic.Topic}
			for _, partition := range topic.Partitions {
				code := fault.Code(cmp.Or(c.session.Authorize(access.AlterCluster, ""), directoryErr))
				if code == 0 && wanted.Dir != directory.Path {
					code = kerr.LogDirNotFound.Code
				} else if code == 0 {
					code = fault.Code(c.broker.CheckPartition(c.session, topic.Topic, partition))
				}
				answers.Partitions = append(answers.Partitions, kmsg.AlterReplicaLogDirsResponseTopicPartition{Partition: partition, ErrorCode: code})
			}
			resp.Topics = append(resp.Topics, answers)
		}
	}
	return resp
}
