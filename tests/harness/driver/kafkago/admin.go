package kafkago

import (
	"context"

	"github.com/segmentio/kafka-go"

	"weir/tests/harness/driver"
)

type admin struct{}

// ask makes one call with a new client.
func ask[Request, Response any](ctx context.Context, topic driver.Topic,
	method func(*kafka.Client, context.Context, *Request) (*Response, error), request Request,
) (*Response, error) {
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	return method(&kafka.Client{Addr: kafka.TCP(topic.Addr), Transport: transport}, ctx, &request)
}

func partitions(ctx context.Context, topic driver.Topic) (int, error) {
	response, err := ask(ctx, topic, (*kafka.Client).Metadata, kafka.MetadataRequest{})
	if err != nil {
		return 0, err
	}
	for _, listed := range response.Topics {
		if listed.Name == topic.Name {
			return len(listed.Partitions), nil
		}
	}
	return 0, nil
}

func (admin) Create(ctx context.Context, topic driver.Topic, partitions int32) error {
	response, err := ask(ctx, topic, (*kafka.Client).CreateTopics, kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic.Name, NumPartitions: int(partitions), ReplicationFactor: -1}},
	})
	if err != nil {
		return err
	}
	return response.Errors[topic.Name]
}

func (admin) Grow(ctx context.Context, topic driver.Topic, partitions int32) error {
	response, err := ask(ctx, topic, (*kafka.Client).CreatePartitions, kafka.CreatePartitionsRequest{
		Topics: []kafka.TopicPartitionsConfig{{Name: topic.Name, Count: partitions}},
	})
	if err != nil {
		return err
	}
	return response.Errors[topic.Name]
}

func (admin) Set(ctx context.Context, topic driver.Topic, setting, value string) error {
	response, err := ask(ctx, topic, (*kafka.Client).IncrementalAlterConfigs, kafka.IncrementalAlterConfigsRequest{
		Resources: []kafka.IncrementalAlterConfigsRequestResource{{
			ResourceType: kafka.ResourceTypeTopic,
			ResourceName: topic.Name,
			Configs:      []kafka.IncrementalAlterConfigsRequestConfig{{Name: setting, Value: value}},
		}},
	})
	if err != nil {
		return err
	}
	return response.Resources[0].Error
}

func (admin) Get(ctx context.Context, topic driver.Topic, setting string) (string, error) {
	response, err := ask(ctx, topic, (*kafka.Client).DescribeConfigs, kafka.DescribeConfigsRequest{
		Resources: []kafka.DescribeConfigRequestResource{
			{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic.Name, ConfigNames: []string{setting}},
		},
	})
	if err != nil {
		return "", err
	}
	described := response.Resources[0]
	if described.Error != nil {
		return "", described.Error
	}
	return described.ConfigEntries[0].ConfigValue, nil
}

func (admin) Delete(ctx context.Context, topic driver.Topic) error {
	response, err := ask(ctx, topic, (*kafka.Client).DeleteTopics, kafka.DeleteTopicsRequest{Topics: []string{topic.Name}})
	if err != nil {
		return err
	}
	return response.Errors[topic.Name]
}
