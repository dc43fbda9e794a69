package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The Java consumer's defaults.
const (
	fetchPartitionBytes = 1 << 20
	fetchBytes          = 50 << 20
)

// positions says from which offset to fetch each partition.
type positions map[int32]int64

func fetchRequest(t topic, from positions, maxWait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Version = 12
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(maxWait.Milliseconds()), 1, fetchBytes
	request.SessionEpoch = -1
	wanted := kmsg.FetchRequestTopic{Topic: t.name}
	for partition, offset := range from {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, offset, fetchPartitionBytes
		wanted.Partitions = append(wanted.Partitions, p)
	}
	request.Topics = []kmsg.FetchRequestTopic{wanted}
	return request
}

// receiveRecords reads the reply to request. It leaves out partitions that got no whole batch, and fails if all did.
func receiveRecords(c *connection, request *kmsg.FetchRequest) (map[int32]served, error) {
	response, err := receive[*kmsg.FetchResponse](c, request)
	if err != nil {
		return nil, err
	}
	if err := refusal(response.ErrorCode, nil); err != nil {
		return nil, fmt.Errorf("fetching: %w", err)
	}
	got := map[int32]served{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err := refusal(p.ErrorCode, nil); err != nil {
				return nil, fmt.Errorf("fetching partition %d: %w", p.Partition, err)
			}
			if s := scanBatches(p.RecordBatches); s.last != nil {
				got[p.Partition] = s
			}
		}
	}
	if len(got) == 0 {
		return nil, errors.New("a Fetch of acknowledged records returned none")
	}
	return got, nil
}

func fetch(c *connection, t topic, from positions) (map[int32]served, error) {
	request := fetchRequest(t, from, 0)
	if err := c.send(request); err != nil {
		return nil, err
	}
	return receiveRecords(c, request)
}

// consumer reads its partitions from start to end, over and over.
type consumer struct {
	*connection
	topic topic
	at    positions
	ends  []int64 // by partition
	read  int64   // records
}

func (c *consumer) pump(end time.Time) error {
	for more := true; more; more = time.Now().Before(end) {
		got, err := fetch(c.connection, c.topic, c.at)
		if err != nil {
			return err
		}
		for partition, s := range got {
			if want := s.nextOffset - c.at[partition]; s.records != want {
				return fmt.Errorf("partition %d served %d records for %d offsets", partition, s.records, want)
			}
			c.read += s.records
			c.at[partition] = s.nextOffset % c.ends[partition]
		}
	}
	return nil
}
