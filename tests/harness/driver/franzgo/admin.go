package franzgo

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness/driver"
)

type admin struct{}

func withAdmin(addr string, use func(*kadm.Client) error) error {
	client, err := kadm.NewOptClient(kgo.SeedBrokers(addr))
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

func explained(err error, message string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%s)", err, message)
}

func partitions(ctx context.Context, topic driver.Topic) (count int, err error) {
	err = withAdmin(topic.Addr, func(client *kadm.Client) error {
		topics, err := client.ListTopics(ctx)
		count = len(topics[topic.Name].Partitions)
		return err
	})
	return count, err
}

func (admin) Create(ctx context.Context, topic driver.Topic, partitions int32) error {
	return withAdmin(topic.Addr, func(client *kadm.Client) error {
		response, err := client.CreateTopic(ctx, partitions, -1, nil, topic.Name)
		return explained(err, response.ErrMessage)
	})
}

func (admin) Grow(ctx context.Context, topic driver.Topic, partitions int32) error {
	return withAdmin(topic.Addr, func(client *kadm.Client) error {
		responses, err := client.UpdatePartitions(ctx, int(partitions), topic.Name)
		response, missing := responses.On(topic.Name, nil)
		return explained(errors.Join(err, missing, response.Err), response.ErrMessage)
	})
}

func (admin) Set(ctx context.Context, topic driver.Topic, setting, value string) error {
	return withAdmin(topic.Addr, func(client *kadm.Client) error {
		responses, err := client.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: setting, Value: &value}}, topic.Name)
		response, missing := responses.On(topic.Name, nil)
		return explained(errors.Join(err, missing, response.Err), response.ErrMessage)
	})
}

func (admin) Get(ctx context.Context, topic driver.Topic, setting string) (value string, err error) {
	err = withAdmin(topic.Addr, func(client *kadm.Client) error {
		responses, err := client.DescribeTopicConfigs(ctx, topic.Name)
		response, missing := responses.On(topic.Name, nil)
		for _, config := range response.Configs {
			if config.Key == setting {
				value = config.MaybeValue()
			}
		}
		return explained(errors.Join(err, missing, response.Err), response.ErrMessage)
	})
	return value, err
}

func (admin) Delete(ctx context.Context, topic driver.Topic) error {
	return withAdmin(topic.Addr, func(client *kadm.Client) error {
		response, err := client.DeleteTopic(ctx, topic.Name)
		return explained(err, response.ErrMessage)
	})
}
