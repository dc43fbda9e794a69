package sim

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/policy"
	"weir/plugins"
	"weir/tests/harness/dice"
)

// host has the bundled policies, and makes a test plugin of any bytes.
type host struct{}

var bundled = plugins.NewHost(plugins.Options{}).Bundled()

func (host) Bundled() map[string]policy.Module { return bundled }
func (host) Log(string) []policy.LogLine       { return nil }
func (host) Usage() []policy.Usage             { return nil }
func (host) ForgetLog(string)                  {}

func (host) Compile(name string, source []byte) (policy.Module, error) {
	return testPlugin{Module: bundled["sticky"], salt: string(source), homes: name != "forgetful", prefix: name == "prefix"}, nil
}

// testPlugin moves about a third of the keys with each version, parameter or count.
type testPlugin struct {
	policy.Module
	salt          string
	homes, prefix bool
}

func (p testPlugin) Info() policy.Info {
	return policy.Info{Kind: policy.KindPartitioner, WantsHomes: p.homes, DerivesKey: p.prefix}
}

func (testPlugin) Check() error { return nil }
func (testPlugin) Close()       {}

func (p testPlugin) Partitioner(params policy.Params) (policy.Partitioner, error) {
	p.salt += params["salt"]
	return p, nil
}

func (testPlugin) Keys(records []policy.Record, keys [][]byte) error {
	for i, r := range records {
		keys[i] = nil
		if r.Key != nil {
			keys[i] = r.Key[:1:1]
		}
	}
	return nil
}

func (p testPlugin) Place(ask *policy.Placement) error {
	for i, key := range ask.Keys {
		hash := crc32.Update(crc32.ChecksumIEEE([]byte(p.salt))+uint32(ask.Partitions), crc32.IEEETable, key) >> 3
		if ask.Answers[i] = ask.Homes[i]; ask.Homes[i] == policy.NoHome || hash%3 == 0 {
			ask.Answers[i] = int32(hash/3) % ask.Partitions
		}
	}
	return nil
}

var (
	testPlugins  = []string{"restless", "forgetful", "prefix"}
	partitioners = append([]string{"sticky", "sticky", "spread", "spread", "murmur2"}, testPlugins...)
)

func (w *world) createTopic() {
	for _, name := range testPlugins {
		w.load(name)
	}
	settings := catalog.Values{"partitioner": dice.Pick(w.random, partitioners...), "order.awaited": "true", "segment.bytes": dice.Pick(w.random, "1024", "4096", "1 MiB")}
	if !w.durable {
		settings["flush.policy"] = "os"
	}
	adopted := w.random.Chance(1, 3)
	if adopted {
		delete(settings, "partitioner")
	}
	w.mayBeUnrouted = adopted
	w.counts = []int32{3 + w.random.Int32N(2)}
	_, err := w.broker.CreateTopic(w.admin, broker.NewTopic{Name: topic, Partitions: w.counts[0], Replicas: 1, Settings: settings})
	if w.ok(err); adopted && w.random.Chance(1, 2) {
		w.fillRoundRobin()
	}
}

func (w *world) load(name string) {
	_, err := w.broker.LoadPlugin(impatient, w.admin, name, fmt.Append(nil, w.random.IntN(1000)))
	w.started(err)
}

// started accepts a change that has been made, goes on in the background, or does not fit the topic as it now is.
func (w *world) started(err error) {
	if !errors.Is(err, kerr.RequestTimedOut) && !errors.Is(err, kerr.InvalidConfig) && !errors.Is(err, kerr.InvalidPartitions) {
		w.ok(err)
	}
}

func (w *world) change() {
	d := w.describe()
	current, count := d.Generations[len(d.Generations)-1], int32(len(d.Partitions))
	var proposal broker.Proposal
	switch n := w.random.IntN(20); {
	case current.Plugin == "" || n < 4:
		proposal.Set = catalog.Values{"partitioner": dice.Pick(w.random, partitioners...)}
	case n < 12:
		if count > 12 || (d.Change != nil && w.unrouting) {
			return
		}
		proposal.Partitions = count + dice.Pick(w.random, 1, 2, 3, count)
	case n < 14:
		proposal.Set = catalog.Values{"partitions.active": strconv.Itoa(1 + w.random.IntN(int(count)))}
	case n < 16 && slices.Contains(testPlugins, current.Plugin):
		proposal.Set = catalog.Values{"partitioner": current.Plugin, "partition.param.salt": strconv.Itoa(w.random.IntN(100))}
	case n < 18:
		w.logf("load a new version")
		w.load(dice.Pick(w.random, testPlugins...))
		return
	default:
		// An unrouted topic promises nothing to a producer that is between two counts.
		if d.Change != nil || slices.ContainsFunc(w.producers, func(p *producer) bool { return !p.isOn(count) }) {
			return
		}
		proposal.Set = catalog.Values{"partitioner": "none"}
	}
	w.unrouting = w.unrouting && d.Change != nil || proposal.Set["partitioner"] == "none"
	w.mayBeUnrouted = w.mayBeUnrouted || w.unrouting
	w.logf("change %+v", proposal)
	w.started(w.broker.ChangeTopic(impatient, w.admin, topic, proposal))
}
