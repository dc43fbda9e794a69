//go:build compat

package differential

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// caller is who a request to a group says that it comes from.
type caller struct {
	group, member string
	instance      *string
	generation    int32
}

func (p *pair) commitOffset(version int16, from caller, t topic) {
	p.t.Helper()
	metadata := oneOf(p, new("note"), nil)
	if from.generation >= 0 {
		metadata = mostly(p, metadata, longMetadata)
	}
	p.askIn(version, commitRequest(from, t, kmsg.OffsetCommitRequestTopicPartition{
		Partition: mostly(p, p.Int32N(2), 7), Offset: p.Int64N(100) - 1, LeaderEpoch: p.Int32N(2) - 1, Metadata: metadata,
	}))
}

var longMetadata = new(strings.Repeat("m", 5000))

func commitRequest(from caller, t topic, offsets ...kmsg.OffsetCommitRequestTopicPartition) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{
		Group: from.group, MemberID: from.member, InstanceID: from.instance, Generation: from.generation, RetentionTimeMillis: -1,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: offsets}},
	}
}

func (p *pair) fetchOffsets(group string, t topic) {
	p.t.Helper()
	version, partitions := p.version(kmsg.OffsetFetch), []int32{0, 1, 7}
	request := &kmsg.OffsetFetchRequest{Group: group, RequireStable: p.coin(), Groups: []kmsg.OffsetFetchRequestGroup{{Group: group, MemberEpoch: -1}}}
	if version < 2 || p.coin() {
		request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: t.name, Partitions: partitions}}
		request.Groups[0].Topics = []kmsg.OffsetFetchRequestGroupTopic{{Topic: t.name, TopicID: t.id, Partitions: partitions}}
	}
	p.askIn(version, request)
}

func (p *pair) deleteOffset(group string, t topic) {
	p.t.Helper()
	p.ask(&kmsg.OffsetDeleteRequest{Group: group, Topics: []kmsg.OffsetDeleteRequestTopic{{
		Topic: t.name, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{Partition: mostly(p, p.Int32N(2), 7)}},
	}}})
}

func (p *pair) describeGroup(group string) {
	p.t.Helper()
	p.ask(&kmsg.DescribeGroupsRequest{Groups: []string{group}, IncludeAuthorizedOperations: p.coin()})
	p.ask(&kmsg.ListGroupsRequest{
		StatesFilter: mostly(p, nil, []string{"stable"}, []string{"Empty", "Odd"}), TypesFilter: mostly(p, nil, []string{"Classic"}, []string{"consumer"}),
	})
}

// offsetsStory keeps offsets in groups that have no members.
func offsetsStory(p *pair) {
	t, doomed := p.createTopic("t", 2), p.createTopic("doomed", 2)
	someGroup := func() string { return p.name(oneOf(p, "a", "b", "c")) }
	someTopic := func() topic { return mostly(p, t, doomed, doomed, p.missingTopic()) }
	for step := range 30 {
		from := caller{group: someGroup(), member: mostly(p, "", "stranger"), generation: mostly[int32](p, -1, 0, 3)}
		p.commitOffset(p.version(kmsg.OffsetCommit), from, someTopic())
		p.fetchOffsets(someGroup(), someTopic())
		p.describeGroup(someGroup())
		switch step % 5 {
		case 1, 2:
			p.deleteOffset(someGroup(), someTopic())
		case 4:
			p.ask(&kmsg.DeleteGroupsRequest{Groups: []string{mostly(p, someGroup(), "")}})
		}
		if step == 20 {
			p.askIn(5, &kmsg.DeleteTopicsRequest{TimeoutMillis: timeout, TopicNames: []string{doomed.name}})
		}
	}
	refused := p.name("refused")
	p.ask(commitRequest(caller{group: refused, generation: -1}, t, kmsg.OffsetCommitRequestTopicPartition{Metadata: longMetadata}))
	p.askForDifference("refused-commit", 2, &kmsg.DeleteGroupsRequest{Groups: []string{refused}}, "GROUP_ID_NOT_FOUND", "")
}
