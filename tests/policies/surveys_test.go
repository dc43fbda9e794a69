package policies

import (
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/policy"
	"weir/core/vfs"
	"weir/plugins"
	"weir/tests/harness"
)

// crowdHost adds the partitioner "slow", which notes whether more than four surveys ask it for keys at once.
type crowdHost struct {
	*plugins.Host
	asking  atomic.Int32
	crowded atomic.Bool
}

type slowModule struct {
	policy.Module
	host *crowdHost
}

type slowPartitioner struct {
	policy.Partitioner
	host *crowdHost
}

func (h *crowdHost) Bundled() map[string]policy.Module {
	modules := h.Host.Bundled()
	modules["slow"] = slowModule{modules["sticky"], h}
	return modules
}

func (slowModule) Info() policy.Info {
	return policy.Info{Kind: policy.KindPartitioner, DerivesKey: true, WantsHomes: true}
}

func (m slowModule) Partitioner(params policy.Params) (policy.Partitioner, error) {
	sticky, err := m.Module.Partitioner(params)
	return slowPartitioner{sticky, m.host}, err
}

func (p slowPartitioner) Keys(_ []policy.Record, keys [][]byte) error {
	if p.host.asking.Add(1) > 4 {
		p.host.crowded.Store(true)
	}
	defer p.host.asking.Add(-1)
	time.Sleep(100 * time.Millisecond)
	clear(keys)
	return nil
}

func TestANewDefaultSurveysFewLargeTopicsAtOnce(t *testing.T) {
	t.Parallel()
	host := &crowdHost{Host: plugins.NewHost(plugins.Options{})}
	b, err := broker.Open(broker.Options{
		FS: vfs.NewSim(1), Clock: clock.System{}, Plugins: host, Logger: slog.New(slog.DiscardHandler), Limits: catalog.DefaultLimits(),
		Tuning: broker.Tuning{JournalFileBytes: 1 << 20},
	})
	harness.Must(t, err)
	defer func() { harness.Must(t, b.Close()) }()
	r := &rig{Broker: b, t: t, clock: clock.NewSim(time.Now()), session: b.Connect("test")}
	for i := range 10 {
		r.create(fmt.Sprint("t", i))
		harness.Must(t, r.produce(fmt.Sprint("t", i), 20_000, 0))
	}
	routed := broker.Alteration{Set: values([]string{"partitioner=slow", "order.awaited=true"})}
	harness.Must(t, b.AlterDefaults(harness.Context(t), r.session, routed))
	if host.crowded.Load() {
		t.Error("more than four surveys ran at once")
	}
}
