//go:build compat

package differential

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type topic struct {
	name string
	id   [16]byte
}

// missingTopic is on neither broker.
func (p *pair) missingTopic() topic { return topic{p.name("missing"), [16]byte{1, 2, 3}} }

// createTopic takes settings as NAME=VALUE.
func (p *pair) createTopic(short string, partitions int32, settings ...string) topic {
	p.t.Helper()
	wanted := kmsg.CreateTopicsRequestTopic{Topic: p.name(short), NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	created := p.askIn(7, &kmsg.CreateTopicsRequest{TimeoutMillis: timeout, Topics: []kmsg.CreateTopicsRequestTopic{wanted}})
	result := created.(*kmsg.CreateTopicsResponse).Topics[0]
	if result.ErrorCode != 0 {
		p.t.Fatalf("creating a topic: %s", *result.ErrorMessage)
	}
	return topic{wanted.Topic, result.TopicID}
}

// topicsStory creates, grows, describes and deletes a few topics in any order.
func topicsStory(p *pair) {
	names := []string{p.name("a"), p.name("b"), p.name("c"), p.name("d")}
	someName := func() string { return mostly(p, oneOf(p, names...), "no spaces", "..", strings.Repeat("n", 250)) }
	for range 16 {
		p.ask(&kmsg.CreateTopicsRequest{
			TimeoutMillis: timeout, ValidateOnly: mostly(p, false, true),
			Topics: []kmsg.CreateTopicsRequestTopic{p.newTopic(someName()), p.newTopic(someName())}[:1+p.IntN(2)],
		})
		known := p.describeAllTopics()
		p.describeTopics(known, someName)
		p.ask(&kmsg.CreatePartitionsRequest{TimeoutMillis: timeout, ValidateOnly: mostly(p, false, true), Topics: []kmsg.CreatePartitionsRequestTopic{{
			Topic: someName(), Count: p.Int32N(7) - 1,
			Assignment: mostly(p, nil, []kmsg.CreatePartitionsRequestTopicAssignment{{Replicas: oneOf(p, []int32{1}, []int32{2})}}),
		}}})
		p.pageThroughTopics(names, someName)
		if p.coin() {
			p.deleteTopics(known, someName)
		}
	}
	for range 7 {
		p.deleteTopics(p.describeAllTopics(), someName)
	}
	p.createTopic("dot.ted", 1)
	p.askForDifference("colliding-names", 4, &kmsg.CreateTopicsRequest{TimeoutMillis: timeout, Topics: []kmsg.CreateTopicsRequestTopic{
		{Topic: p.name("dot_ted"), NumPartitions: 1, ReplicationFactor: 1},
	}}, "", "INVALID_TOPIC_EXCEPTION")
	p.askForDifference("auto-create", 12, &kmsg.MetadataRequest{
		AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new(p.name("automatic"))}},
	}, "", "UNKNOWN_TOPIC_OR_PARTITION")
}

func (p *pair) newTopic(name string) kmsg.CreateTopicsRequestTopic {
	wanted := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: oneOf[int32](p, -1, 1, 2, 3), ReplicationFactor: oneOf[int16](p, -1, 1)}
	if !strings.HasPrefix(name, p.prefix) {
		return wanted
	}
	switch p.IntN(10) {
	case 0:
		wanted.NumPartitions = oneOf[int32](p, 0, -2)
	case 1:
		wanted.ReplicationFactor = oneOf[int16](p, 0, 2, -2)
	case 2:
		setting := p.someSetting()
		wanted.Configs = []kmsg.CreateTopicsRequestTopicConfig{{Name: setting.Name, Value: setting.Value}}
	case 3:
		wanted.NumPartitions, wanted.ReplicationFactor = mostly[int32](p, -1, 2), -1
		wanted.ReplicaAssignment = []kmsg.CreateTopicsRequestTopicReplicaAssignment{
			{Partition: 0, Replicas: []int32{1}}, {Partition: mostly[int32](p, 1, 0, 2), Replicas: mostly(p, []int32{1}, []int32{2}, []int32{1, 1}, nil)},
		}
	}
	return wanted
}

// describeAllTopics returns this story's topics, and one that is missing.
func (p *pair) describeAllTopics() []topic {
	known := []topic{p.missingTopic()}
	for _, t := range p.askIn(12, &kmsg.MetadataRequest{}).(*kmsg.MetadataResponse).Topics {
		if strings.HasPrefix(*t.Topic, p.prefix) {
			known = append(known, topic{*t.Topic, t.TopicID})
		}
	}
	return known
}

func (p *pair) describeTopics(known []topic, someName func() string) {
	request := &kmsg.MetadataRequest{IncludeTopicAuthorizedOperations: p.coin(), IncludeClusterAuthorizedOperations: p.coin()}
	switch version := p.version(kmsg.Metadata); {
	case version >= 12 && p.coin():
		request.Topics = []kmsg.MetadataRequestTopic{{TopicID: oneOf(p, known...).id}}
		p.askIn(version, request)
	case version >= 4:
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: new(someName())}, {Topic: new(someName())}}[:p.IntN(3)]
		p.askIn(version, request)
	default: // these versions would create a missing topic
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: new(oneOf(p, append(known[1:len(known):len(known)], topic{name: "no spaces"})...).name)}}
		p.askIn(version, request)
	}
}

func (p *pair) pageThroughTopics(names []string, someName func() string) {
	request := &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: oneOf[int32](p, 0, 2, 3, 2000)}
	for _, name := range append([]string{someName()}, names...) {
		request.Topics = append(request.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: name})
	}
	request.Cursor = mostly(p, nil, &kmsg.DescribeTopicPartitionsRequestCursor{Topic: someName(), Partition: p.Int32N(3) - 1})
	for {
		next := p.ask(request).(*kmsg.DescribeTopicPartitionsResponse).NextCursor
		if next == nil {
			return
		}
		request.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: next.Topic, Partition: next.Partition}
	}
}

func (p *pair) deleteTopics(known []topic, someName func() string) {
	request := &kmsg.DeleteTopicsRequest{TimeoutMillis: timeout}
	byID := p.coin()
	for range 1 + p.IntN(2) {
		name := someName()
		wanted := kmsg.DeleteTopicsRequestTopic{Topic: &name}
		if byID {
			wanted = kmsg.DeleteTopicsRequestTopic{TopicID: oneOf(p, known...).id}
		}
		request.TopicNames, request.Topics = append(request.TopicNames, name), append(request.Topics, wanted)
	}
	p.ask(request)
}
