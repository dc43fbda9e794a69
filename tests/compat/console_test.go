//go:build compat

package compat

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weir/tests/harness/driver"
	"weir/tests/harness/proc"
)

// console runs the classes behind the scripts in Apache Kafka's bin folder.
type console struct{ kafka proc.Kafka }

func consoleTools(t *testing.T) driver.Driver {
	t.Helper()
	c := console{fetchKafka(t)}
	return driver.Driver{
		Name:             "console",
		Produce:          c.produce,
		Acknowledgements: java(t).Acknowledgements, // the console producer prints no offsets
		NoOffset:         driver.MinusOne,
		Consume:          c.consume,
		Partitions:       c.partitions,
		Admin:            c,
	}
}

func (c console) tool(ctx context.Context, class, addr string, args ...string) *exec.Cmd {
	return c.kafka.Tool(ctx, "org.apache.kafka.tools."+class, append([]string{"--bootstrap-server", addr}, args...)...)
}

func (c console) produce(ctx context.Context, job driver.ProduceJob) error {
	args := []string{"--topic", job.Topic.Name, "--reader-property", "parse.key=true"}
	if job.Codec != "" {
		args = append(args, "--compression-codec", job.Codec)
	}
	_, err := feed(c.tool(ctx, "ConsoleProducer", job.Topic.Addr, args...), job.Records)
	return err
}

func (c console) consume(ctx context.Context, job driver.ConsumeJob) error {
	args := []string{"--topic", job.Topic.Name, "--group", job.Group}
	for _, field := range []string{"partition", "offset", "key"} {
		args = append(args, "--formatter-property", "print."+field+"=true")
	}
	if !job.Latest {
		args = append(args, "--from-beginning")
	}
	if job.Count > 0 {
		args = append(args, "--max-messages", strconv.Itoa(job.Count))
	}
	return stream(c.tool(ctx, "consumer.ConsoleConsumer", job.Topic.Addr, args...), job.Each)
}

var describedPartition = regexp.MustCompile(`Partition: \d+\s+Leader: \d+`)

func (c console) partitions(ctx context.Context, topic driver.Topic) (int, error) {
	listed, err := run(c.tool(ctx, "TopicCommand", topic.Addr, "--list"))
	if err != nil || !slices.Contains(strings.Fields(listed), topic.Name) {
		return 0, err
	}
	described, err := run(c.tool(ctx, "TopicCommand", topic.Addr, "--describe", "--topic", topic.Name))
	return len(describedPartition.FindAllString(described, -1)), err
}

func (c console) topics(ctx context.Context, topic driver.Topic, args ...string) error {
	_, err := run(c.tool(ctx, "TopicCommand", topic.Addr, append(args, "--topic", topic.Name)...))
	return err
}

func (c console) configs(ctx context.Context, topic driver.Topic, args ...string) (string, error) {
	return run(c.tool(ctx, "ConfigCommand", topic.Addr, append(args, "--topic", topic.Name)...))
}

func (c console) Create(ctx context.Context, topic driver.Topic, partitions int32) error {
	return c.topics(ctx, topic, "--create", "--partitions", strconv.Itoa(int(partitions)))
}

func (c console) Grow(ctx context.Context, topic driver.Topic, partitions int32) error {
	return c.topics(ctx, topic, "--alter", "--partitions", strconv.Itoa(int(partitions)))
}

func (c console) Delete(ctx context.Context, topic driver.Topic) error {
	return c.topics(ctx, topic, "--delete")
}

func (c console) Set(ctx context.Context, topic driver.Topic, setting, value string) error {
	_, err := c.configs(ctx, topic, "--alter", "--add-config", setting+"="+value)
	return err
}

func (c console) Get(ctx context.Context, topic driver.Topic, setting string) (string, error) {
	output, err := c.configs(ctx, topic, "--describe")
	for word := range strings.FieldsSeq(output) {
		if value, found := strings.CutPrefix(word, setting+"="); found {
			return value, nil
		}
	}
	return "", err
}
