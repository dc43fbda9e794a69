//go:build compat

package compat

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/order"
	"weir/tests/harness/proc"
)

// kcat has no Admin: it can list topics, and make one only by producing to it.
func kcat(t *testing.T) driver.Driver {
	t.Helper()
	harness.Must(t, proc.Need("kcat"))
	return driver.Driver{
		Name:             "kcat",
		Produce:          driver.Quietly(kcatProduce),
		Acknowledgements: kcatProduce,
		NoOffset:         driver.FarNegative,
		Consume:          kcatConsume,
		Partitions:       kcatPartitions,
	}
}

var kcatDelivery = regexp.MustCompile(`delivered to partition (\d+) \(offset (-?\d+)\)`)

func kcatProduce(ctx context.Context, job driver.ProduceJob) ([]driver.Placed, error) {
	args := []string{"-P", "-b", job.Topic.Addr, "-t", job.Topic.Name, "-K", "\t", "-vv"}
	if job.Codec != "" {
		args = append(args, "-z", job.Codec)
	}
	output, err := feed(proc.Command(ctx, "kcat", args...), job.Records)
	if err != nil {
		return nil, err
	}
	var told []driver.Placed
	for _, match := range kcatDelivery.FindAllStringSubmatch(output, -1) {
		placed, err := parsePlace(match[1], match[2])
		if err != nil {
			return nil, err
		}
		told = append(told, placed)
	}
	return told, nil
}

func kcatConsume(ctx context.Context, job driver.ConsumeJob) error {
	args := []string{"-b", job.Topic.Addr, "-G", job.Group, "-u", "-f", `Partition:%p\tOffset:%o\t%k\t%s\n`}
	if !job.Latest {
		args = append(args, "-X", "auto.offset.reset=earliest")
	}
	if job.Count > 0 {
		args = append(args, "-c", strconv.Itoa(job.Count))
	}
	return stream(proc.Command(ctx, "kcat", append(args, job.Topic.Name)...), job.Each)
}

func kcatPartitions(ctx context.Context, topic driver.Topic) (int, error) {
	output, err := run(proc.Command(ctx, "kcat", "-L", "-J", "-q", "-b", topic.Addr))
	if err != nil {
		return 0, err
	}
	var metadata struct {
		Topics []struct {
			Topic      string     `json:"topic"`
			Partitions []struct{} `json:"partitions"`
		} `json:"topics"`
	}
	err = json.Unmarshal([]byte(output), &metadata)
	for _, listed := range metadata.Topics {
		if listed.Topic == topic.Name {
			return len(listed.Partitions), err
		}
	}
	return 0, err
}

func TestKcatCreatesATopicByProducing(t *testing.T) {
	t.Parallel()
	client, broker := kcat(t), harness.Start(t)
	harness.Must(t, client.Produce(harness.Context(t), driver.ProduceJob{
		Topic:   driver.Topic{Addr: broker.Addr, Name: "fresh"},
		Records: []order.Record{{Key: "greeting", Value: "hello"}},
	}))
	if stored := broker.Stored("fresh"); len(stored) != 1 || string(stored[0].Value) != "hello" {
		t.Errorf("the new topic holds %v, want the one record", stored)
	}
}
