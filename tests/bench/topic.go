package main

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type topic struct {
	name       string
	partitions int
}

// create returns when every partition answers.
func (t topic) create(c *connection, values settings) error {
	wanted := kmsg.CreateTopicsRequestTopic{Topic: t.name, NumPartitions: int32(t.partitions), ReplicationFactor: 1}
	for name, value := range values {
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	response, err := call[*kmsg.CreateTopicsResponse](c, &kmsg.CreateTopicsRequest{
		Version: 7, TimeoutMillis: requestWaitMillis, Topics: []kmsg.CreateTopicsRequestTopic{wanted},
	})
	if err != nil {
		return err
	}
	for _, created := range response.Topics {
		if err := refusal(created.ErrorCode, created.ErrorMessage); err != nil {
			return fmt.Errorf("creating topic %s: %w", t.name, err)
		}
	}
	return retry(func() error {
		_, err := t.endOffsets(c)
		return err
	})
}

// grow returns after the cut.
func (t topic) grow(c *connection, partitions int) error {
	response, err := call[*kmsg.CreatePartitionsResponse](c, &kmsg.CreatePartitionsRequest{
		Version: 3, TimeoutMillis: requestWaitMillis, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: t.name, Count: int32(partitions)}},
	})
	if err != nil {
		return err
	}
	for _, grown := range response.Topics {
		if err := refusal(grown.ErrorCode, grown.ErrorMessage); err != nil {
			return fmt.Errorf("growing topic %s: %w", t.name, err)
		}
	}
	return nil
}

func (t topic) delete(c *connection) error {
	response, err := call[*kmsg.DeleteTopicsResponse](c, &kmsg.DeleteTopicsRequest{
		Version: 5, TimeoutMillis: requestWaitMillis, TopicNames: []string{t.name},
	})
	if err != nil {
		return err
	}
	for _, deleted := range response.Topics {
		if err := refusal(deleted.ErrorCode, deleted.ErrorMessage); err != nil {
			return fmt.Errorf("deleting topic %s: %w", t.name, err)
		}
	}
	return nil
}

func (t topic) endOffsets(c *connection) ([]int64, error) {
	wanted := kmsg.ListOffsetsRequestTopic{Topic: t.name}
	for partition := range int32(t.partitions) {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = partition, -1
		wanted.Partitions = append(wanted.Partitions, p)
	}
	response, err := call[*kmsg.ListOffsetsResponse](c, &kmsg.ListOffsetsRequest{
		Version: 7, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{wanted},
	})
	if err != nil {
		return nil, err
	}
	ends := make([]int64, t.partitions)
	for _, listed := range response.Topics {
		for _, p := range listed.Partitions {
			if err := refusal(p.ErrorCode, nil); err != nil {
				return nil, fmt.Errorf("listing the end of %s partition %d: %w", t.name, p.Partition, err)
			}
			ends[p.Partition] = p.Offset
		}
	}
	return ends, nil
}

// readBack checks that the end offsets add up to the acknowledged records, and that each partition serves its last
// batch intact. That makes a broker finish whatever it put off until a reader came. It returns the end offsets.
func (t topic) readBack(c *connection, acknowledged int64) ([]int64, error) {
	ends, err := t.endOffsets(c)
	if err != nil {
		return nil, err
	}
	unread, stored := positions{}, int64(0)
	for partition, end := range ends {
		stored += end
		if end > 0 {
			unread[int32(partition)] = end - 1
		}
	}
	if stored != acknowledged {
		return nil, fmt.Errorf("topic %s holds %d records, but %d were acknowledged", t.name, stored, acknowledged)
	}
	for len(unread) > 0 {
		got, err := fetch(c, t, unread)
		if err != nil {
			return nil, fmt.Errorf("reading back topic %s: %w", t.name, err)
		}
		for partition, s := range got {
			if s.nextOffset != ends[partition] || !intact(s.last) {
				return nil, fmt.Errorf("the last batch of %s partition %d is damaged or does not end at offset %d",
					t.name, partition, ends[partition])
			}
			delete(unread, partition)
		}
	}
	return ends, nil
}
