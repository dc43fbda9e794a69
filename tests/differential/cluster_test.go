//go:build compat

package differential

import "github.com/twmb/franz-go/pkg/kmsg"

func versionsStory(p *pair) {
	for range 10 {
		p.ask(&kmsg.ApiVersionsRequest{ClientSoftwareName: mostly(p, "some-client", "", "bad name"), ClientSoftwareVersion: mostly(p, "1.0", "1.")})
	}
}

// clusterStory asks what has one answer on a cluster of one broker with one directory.
func clusterStory(p *pair) {
	t := p.createTopic("t", 2)
	p.askIn(9, p.produceRequest(t, 0, p.draft().encode()))
	directory := p.askIn(4, &kmsg.DescribeLogDirsRequest{}).(*kmsg.DescribeLogDirsResponse).Dirs[0].Dir
	for range 10 {
		name, partitions := mostly(p, t.name, p.missingTopic().name), oneOf(p, []int32{0}, []int32{0, 1}, []int32{1, 2}, []int32{-1})
		p.ask(&kmsg.DescribeClusterRequest{IncludeClusterAuthorizedOperations: p.coin(), EndpointType: mostly[int8](p, 1, 0, 2, 3), IncludeFencedBrokers: p.coin()})
		p.ask(&kmsg.DescribeLogDirsRequest{Topics: mostly(p, []kmsg.DescribeLogDirsRequestTopic{{Topic: name, Partitions: partitions}}, nil)})
		p.ask(&kmsg.AlterReplicaLogDirsRequest{Dirs: []kmsg.AlterReplicaLogDirsRequestDir{{
			Dir: mostly(p, directory, "/no/such/directory"), Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: name, Partitions: partitions}},
		}}})
		p.ask(&kmsg.ElectLeadersRequest{
			ElectionType: oneOf[int8](p, 0, 0, 1, 1, 2), TimeoutMillis: timeout,
			Topics: mostly(p, []kmsg.ElectLeadersRequestTopic{{Topic: name, Partitions: partitions}}, nil),
		})
		p.ask(&kmsg.AlterPartitionAssignmentsRequest{TimeoutMillis: timeout, AllowReplicationFactorChange: p.coin(), Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{{
			Topic: name, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{
				Partition: partitions[0], Replicas: oneOf(p, []int32{1}, []int32{1}, nil, []int32{}, []int32{2}, []int32{1, 1}),
			}},
		}}})
		p.ask(&kmsg.ListPartitionReassignmentsRequest{
			TimeoutMillis: timeout, Topics: oneOf(p, nil, []kmsg.ListPartitionReassignmentsRequestTopic{{Topic: name, Partitions: partitions}}),
		})
		p.ask(&kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{{
			Topic: mostly(p, "__cluster_metadata", t.name), Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: mostly[int32](p, 0, 1)}},
		}}})
		p.ask(&kmsg.UpdateFeaturesRequest{TimeoutMillis: timeout, ValidateOnly: p.coin(), FeatureUpdates: []kmsg.UpdateFeaturesRequestFeatureUpdate{{
			Feature: mostly(p, "group.version", "no.such.version"), MaxVersionLevel: oneOf[int16](p, 1, 1, 9, -1), UpgradeType: 1,
		}}})
		key := p.name("key")
		p.ask(&kmsg.FindCoordinatorRequest{CoordinatorType: int8(p.IntN(2)), CoordinatorKey: key, CoordinatorKeys: []string{key, p.name("other")}})
	}
}
