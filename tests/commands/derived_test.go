package commands

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cli"
	"weir/core/broker"
	"weir/tests/harness"
)

const tenantPlugin = `package main

import (
	"bytes"

	"weir/sdk"
)

func init() {
	sdk.Register(sdk.Partitioner{Homes: true, Key: tenantOf, Place: func(k sdk.Key) int { return sdk.Jump(k.Hash(), k.Partitions()) }})
}

func tenantOf(r sdk.Record) []byte {
	tenant, _, _ := bytes.Cut(r.Key, []byte("/"))
	if string(tenant) == "stray" {
		panic("no tenant")
	}
	return tenant
}

func main() {}
`

func TestAPluginThatDerivesKeys(t *testing.T) {
	t.Parallel()
	r, parent := rig{harness.StartWith(t, harness.Options{Plain: true}), t}, t.TempDir()
	dir := filepath.Join(parent, "tenant")
	harness.MustRun(t, parent, "plugin", "new", "tenant")
	harness.Must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(tenantPlugin), 0o600))
	harness.MustRun(t, dir, "plugin", "build")
	harness.MustRun(t, dir, "plugin", "load", "tenant.wasm", "--admin", r.Admin)

	producer := r.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	send := func(topic string, partition int32, keys ...string) {
		for _, key := range keys {
			record := &kgo.Record{Topic: topic, Partition: partition, Key: []byte(key)}
			harness.Must(t, producer.ProduceSync(harness.Context(t), record).FirstErr())
		}
	}
	r.CreateTopic("good", 2)
	r.CreateTopic("bad", 2)
	send("good", 0, "acme/1")
	send("good", 1, "acme/2")
	send("bad", 1, "acme/1", "acme/2", "stray", "acme/3")

	r.fails(cli.ExitFailed, "topic set good partitioner=tenant", "as the record key", "order.awaited=true")
	r.says("topic set good partitioner=tenant order.awaited=true", "routed by tenant")
	r.fails(cli.ExitFailed, "topic unset good order.awaited", "order.awaited=true")
	send("good", 0, "acme/3")
	send("good", 1, "acme/4")
	if at := decoded[broker.KeyLocation](r, "key locate good acme"); len(at.Stays) != 3 || at.Stays[2].Records != 2 || at.Stays[2].Partition != at.Next {
		t.Errorf("the tenant is at %+v", at)
	}

	for _, command := range []string{"plan", "set"} {
		r.fails(cli.ExitFailed, "topic "+command+" bad partitioner=tenant order.awaited=true", "offset 2 of partition 1", "no tenant", "weir plugin rollback")
	}
	r.says("topic describe bad", "not routed", "The last change failed", "offset 2 of partition 1", "order.awaited false built in")
	r.says("topic list", "a change failed")
}
