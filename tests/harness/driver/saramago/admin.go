package saramago

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"weir/tests/harness/driver"
)

// admin takes no heed of contexts: sarama has timeouts of its own.
type admin struct{}

func withAdmin(addr string, use func(sarama.ClusterAdmin) error) error {
	client, err := sarama.NewClusterAdmin([]string{addr}, sarama.NewConfig())
	if err != nil {
		return err
	}
	return errors.Join(use(client), client.Close())
}

func partitions(_ context.Context, topic driver.Topic) (count int, err error) {
	err = withAdmin(topic.Addr, func(client sarama.ClusterAdmin) error {
		topics, err := client.ListTopics()
		count = int(topics[topic.Name].NumPartitions)
		return err
	})
	return count, err
}

func (admin) Create(_ context.Context, topic driver.Topic, partitions int32) error {
	return withAdmin(topic.Addr, func(client sarama.ClusterAdmin) error {
		return client.CreateTopic(topic.Name, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: 1}, false)
	})
}

func (admin) Grow(_ context.Context, topic driver.Topic, partitions int32) error {
	return withAdmin(topic.Addr, func(client sarama.ClusterAdmin) error {
		return client.CreatePartitions(topic.Name, partitions, nil, false)
	})
}

func (admin) Set(_ context.Context, topic driver.Topic, setting, value string) error {
	return withAdmin(topic.Addr, func(client sarama.ClusterAdmin) error {
		entries := map[string]sarama.IncrementalAlterConfigsEntry{
			setting: {Operation: sarama.IncrementalAlterConfigsOperationSet, Value: &value},
		}
		return client.IncrementalAlterConfig(sarama.TopicResource, topic.Name, entries, false)
	})
}

func (admin) Get(_ context.Context, topic driver.Topic, setting string) (value string, err error) {
	err = withAdmin(topic.Addr, func(client sarama.ClusterAdmin) error {
		resources := []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: topic.Name}}
		results, err := client.DescribeConfigs(resources, sarama.DescribeConfigsOptions{})
		if err != nil {
			return err
		}
		if len(results) != 1 || results[0].ErrorCode != sarama.ErrNoError {
			return fmt.Errorf("describing %s gave %+v", topic.Name, results)
		}
		for _, entry := range results[0].Configs {
			if entry.Name == setting {
				value = entry.Value
			}
		}
		return nil
	})
	return value, err
}

func (admin) Delete(_ context.Context, topic driver.Topic) error {
	return withAdmin(topic.Addr, func(client sarama.ClusterAdmin) error {
		return client.DeleteTopic(topic.Name)
	})
}
