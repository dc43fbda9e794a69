// Package policies tests flush and retention policies, the management of plugins, and the sandbox: in process on a
// simulated disk and clock where syncs and times must be exact, and otherwise through the binary.
package policies

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/protocol/admin"
	"weir/sdk/abi"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

func TestMain(m *testing.M) { harness.Main(m) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from:\n%s", word, text)
		}
	}
}

// batchOf makes a batch of count equal records.
func batchOf(count int, key, value []byte, at time.Time) []byte {
	var builder batch.Builder
	builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
	for range count {
		builder.Add(at.UnixMilli(), batch.AppendBody(nil, key, value, nil))
	}
	return builder.Finish()
}

// salted is a version of a partitioner that puts a key on (its length + salt) % partitions.
func salted(salt int) []byte {
	return tiny.Plugin{Kind: abi.KindPartitioner, Code: tiny.ByLength(salt)}.Bytes()
}

// flushing is a flush policy that gives one answer, after running code.
func flushing(within time.Duration, wait bool, code string) []byte {
	answer := tiny.Store(tiny.ReplyAt, int64(within))
	if wait {
		answer += tiny.Store(tiny.ReplyAt+8, 1)
	}
	return tiny.Plugin{Kind: abi.KindFlush, Code: answer + code}.Bytes()
}

// retaining is a retention policy that gives one answer, after running code.
func retaining(start, capBytes int64, code string) []byte {
	return tiny.Plugin{Kind: abi.KindRetention, Code: tiny.Store(tiny.ReplyAt, start) + tiny.Store(tiny.ReplyAt+8, capBytes) + code}.Bytes()
}

// served is the binary, with the commands that talk to it.
type served struct {
	*harness.Broker
	t     *testing.T
	admin admin.Client
	ask   kmsg.Requestor
}

func serve(t *testing.T, options harness.Options) served {
	b := harness.StartWith(t, options)
	return served{Broker: b, t: t, admin: admin.Client{Addr: b.Admin}, ask: b.Client().SeedBrokers()[0]}
}

func (s served) restart() served {
	s.Restart()
	s.ask = s.Client().SeedBrokers()[0]
	return s
}

func (s served) load(name string, wasm []byte) (hash string) {
	s.t.Helper()
	loaded, err := s.admin.LoadPlugin(harness.Context(s.t), name, wasm)
	harness.Must(s.t, err)
	return loaded.Hash
}

func (s served) run(args ...string) string {
	s.t.Helper()
	return run(s.t, append(args, "--admin", s.Admin)...)
}

func (s served) refused(args ...string) string {
	s.t.Helper()
	return refused(s.t, append(args, "--admin", s.Admin)...)
}

// produce sends one batch to partition 0, and returns the error and the message of the reply.
func (s served) produce(topic string, records []byte) (message string, err error) {
	s.t.Helper()
	request := kmsg.NewPtrProduceRequest()
	request.Topics = []kmsg.ProduceRequestTopic{{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: records}}}}
	response, err := request.RequestWith(harness.Context(s.t), s.ask)
	harness.Must(s.t, err)
	outcome := response.Topics[0].Partitions[0]
	if outcome.ErrorMessage != nil {
		message = *outcome.ErrorMessage
	}
	return message, kerr.ErrorForCode(outcome.ErrorCode)
}

func (s served) mustProduce(topic string, count int, key string) {
	s.t.Helper()
	if message, err := s.produce(topic, batchOf(count, []byte(key), make([]byte, 100), time.Now())); err != nil {
		s.t.Fatalf("producing to %s: %v: %s", topic, err, message)
	}
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	return harness.MustRun(t, "", args...)
}

func refused(t *testing.T, args ...string) string {
	t.Helper()
	output, err := harness.Run(t, "", args...)
	if err == nil {
		t.Fatalf("weir %v succeeded:\n%s", args, output)
	}
	return output
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func writeFile(t *testing.T, dir, name string, content []byte) string {
	path := filepath.Join(dir, name)
	harness.Must(t, os.WriteFile(path, content, 0o600))
	return path
}
