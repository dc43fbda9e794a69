package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

const (
	setOnTopic   = kmsg.ConfigSourceDynamicTopicConfig
	setAsDefault = kmsg.ConfigSourceDynamicDefaultBrokerConfig
	setInFile    = kmsg.ConfigSourceStaticBrokerConfig
	setNowhere   = kmsg.ConfigSourceDefaultConfig
)

const ordersFile = `
[broker]
num.partitions = 2
[defaults]
segment.bytes = "1 MiB"
[topics.orders]
partitions = 4
partitioner = "sticky"
retention.ms = "1d"
[topics.plain]
`

// A configured is a broker that runs with a file.
type configured struct {
	*harness.Broker
	t   *testing.T
	dir string
}

func startConfigured(t *testing.T, text string) configured {
	t.Helper()
	dir := t.TempDir()
	return configured{harness.Start(t, "--config", writeBrokerFile(t, dir, text)), t, dir}
}

// reload rewrites the file, sends SIGHUP, and returns what is logged up to the outcome.
func (c configured) reload(text string) string {
	c.t.Helper()
	writeBrokerFile(c.t, c.dir, text)
	before := len(c.Log())
	c.Signal(syscall.SIGHUP)
	harness.Eventually(c.t, "the reload", func() bool { return strings.Contains(c.Log()[before:], "reloaded") })
	return c.Log()[before:]
}

func (c configured) alter(topic string, op kadm.IncrementalOp, name, value string) {
	c.t.Helper()
	change, ctx := []kadm.AlterConfig{{Op: op, Name: name, Value: &value}}, harness.Context(c.t)
	var responses kadm.AlterConfigsResponses
	var err error
	if topic == "" {
		responses, err = c.Kadm().AlterBrokerConfigs(ctx, change)
	} else {
		responses, err = c.Kadm().AlterTopicConfigs(ctx, change, topic)
	}
	harness.Must(c.t, err)
	harness.Must(c.t, responses[0].Err)
}

func (c configured) expect(topic, name, value string, source kmsg.ConfigSource) {
	c.t.Helper()
	resources, err := c.Kadm().DescribeTopicConfigs(harness.Context(c.t), topic)
	harness.Must(c.t, err)
	harness.Must(c.t, resources[0].Err)
	configs := resources[0].Configs
	got := configs[slices.IndexFunc(configs, func(config kadm.Config) bool { return config.Key == name })]
	if got.MaybeValue() != value || got.Source != source {
		c.t.Errorf("%s has %s=%s from %v; want %s from %v", topic, name, got.MaybeValue(), got.Source, value, source)
	}
}

func (c configured) expectOrdersFile() {
	c.t.Helper()
	expectPartitionCount(c.t, c.Broker, "orders", 4)
	expectPartitionCount(c.t, c.Broker, "plain", 2)
	c.expect("orders", "partitioner", "sticky", setInFile)
	c.expect("orders", "retention.ms", "86400000", setInFile)
	c.expect("plain", "segment.bytes", "1048576", setInFile)
	c.expect("plain", "retention.ms", "604800000", setNowhere)
}

func expectPartitionCount(t *testing.T, broker *harness.Broker, topic string, want int) {
	t.Helper()
	topics, err := broker.Kadm().ListTopics(harness.Context(t))
	harness.Must(t, err)
	if got := len(topics[topic].Partitions); got != want {
		t.Errorf("%s has %d partitions; want %d", topic, got, want)
	}
}

// expectLogLine looks for one line with all of the words.
func expectLogLine(t *testing.T, log string, words ...string) {
	t.Helper()
	for line := range strings.Lines(log) {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			return
		}
	}
	t.Errorf("no line has %q in:\n%s", words, log)
}

func TestFileSettingsTakeEffect(t *testing.T) {
	t.Parallel()
	c := startConfigured(t, ordersFile+"max.message.bytes = '1 KiB'")
	c.expectOrdersFile()
	client := c.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	for topic, fits := range map[string]bool{"orders": true, "plain": false} {
		err := client.ProduceSync(harness.Context(t), &kgo.Record{Topic: topic, Value: make([]byte, 2000)}).FirstErr()
		if (err == nil) != fits {
			t.Errorf("2000 bytes to %s: %v", topic, err)
		}
	}
}

func TestFileIsBeatenByRunTimeValues(t *testing.T) {
	t.Parallel()
	c := startConfigured(t, ordersFile)
	c.alter("orders", kadm.SetConfig, "retention.ms", "2d")
	c.alter("", kadm.SetConfig, "log.segment.bytes", "4096")
	c.Kill()
	before := len(c.Log())
	c.Restart()
	for _, log := range []string{c.Log()[before:], c.reload(ordersFile)} {
		expectLogLine(t, log, "orders", "retention.ms", "172800000")
		expectLogLine(t, log, "segment.bytes", "4096")
	}
	c.expect("orders", "retention.ms", "172800000", setOnTopic)
	c.expect("plain", "segment.bytes", "4096", setAsDefault)

	c.alter("orders", kadm.DeleteConfig, "retention.ms", "")
	c.alter("", kadm.DeleteConfig, "log.segment.bytes", "")
	c.reload(ordersFile)
	c.expectOrdersFile()
}

func TestFileForgottenChangesNothing(t *testing.T) {
	t.Parallel()
	first := startConfigured(t, ordersFile)
	first.Kill()
	second := configured{Broker: harness.Start(t, "--data-dir", first.DataDir), t: t}
	second.expectOrdersFile()
}

func TestFileWithoutAStanzaDeletesNothing(t *testing.T) {
	t.Parallel()
	c := startConfigured(t, ordersFile)
	expectLogLine(t, c.reload("[topics.orders]\npartitioner = 'sticky'"), "orders", "retention.ms")
	c.expectOrdersFile()
	log := c.reload("")
	expectLogLine(t, log, "orders", "partitioner")
	expectLogLine(t, log, "segment.bytes")
	c.Restart()
	c.expectOrdersFile()

	c.alter("orders", kadm.DeleteConfig, "retention.ms", "")
	c.Restart()
	c.expect("orders", "retention.ms", "604800000", setNowhere)
}

func TestFileIsStoredOnSIGHUP(t *testing.T) {
	t.Parallel()
	c := startConfigured(t, ordersFile)
	changes := strings.NewReplacer("= 4", "= 7", "1d", "3d", "1 MiB", "2 MiB", "= 2", "= 9")
	log := c.reload(changes.Replace(ordersFile) + "[topics.fresh]\npartitions = 3")
	expectLogLine(t, log, "orders", "partition", "7")
	expectLogLine(t, log, "need a restart")
	c.Kill()
	writeBrokerFile(t, c.dir, "")
	c.Restart()
	expectPartitionCount(t, c.Broker, "orders", 4)
	expectPartitionCount(t, c.Broker, "fresh", 3)
	c.expect("orders", "retention.ms", "259200000", setInFile)
	c.expect("fresh", "segment.bytes", "2097152", setInFile)
}

func TestFileThatIsBadChangesNothingOnSIGHUP(t *testing.T) {
	t.Parallel()
	c := startConfigured(t, ordersFile)
	const sound = "[defaults]\nsegment.bytes = 9999\n[topics.orders]\nretention.ms = 1\n[topics.fresh]\n[topics.last]\n"
	for _, mistake := range []string{"retention.sm = 1", "retention.ms =", "partitioner = 'missing'", "partitions = 2_000_000"} {
		expectLogLine(t, c.reload(sound+mistake), "not reloaded", "broker.toml:")
		c.expectOrdersFile()
		expectPartitionCount(t, c.Broker, "fresh", 0)
	}
}

func TestFileMayNameAPluginInThePluginDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	harness.MustRun(t, dir, "plugin", "new", "mine", "--kind", "partitioner", "--lang", "go")
	harness.MustRun(t, filepath.Join(dir, "mine"), "plugin", "build")
	file := writeBrokerFile(t, dir, "plugin-dir = 'mine'\n[topics.orders]\npartitioner = 'mine'")
	c := configured{harness.StartWith(t, harness.Options{Args: []string{"--config", file}, Plain: true}), t, dir}
	harness.Must(t, os.RemoveAll(filepath.Join(dir, "mine")))
	c.Stop()
	harness.Must(t, os.RemoveAll(filepath.Join(c.DataDir, "compiled")))
	c.Restart()
	c.expect("orders", "partitioner", "mine", setInFile)
	harness.Must(t, c.Client().ProduceSync(harness.Context(t), &kgo.Record{Topic: "orders", Key: []byte("k")}).FirstErr())
}
