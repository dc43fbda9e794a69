package plugins

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/policy"
	"weir/sdk"
)

// checkedCounts are the partition counts that a partitioner is tried with, each after the one before it.
var checkedCounts = []int32{1, 2, 4, 7, 64, 3, 1000}

const checkedKeys = 96

var errImpure = errors.New("the answer must follow from the argument and the parameters alone")

// Check tries the module, with its default parameters, on input that is the same every time.
func (m *module) Check() error {
	values, _ := parseParams(m.description, nil) // nothing given, so nothing to refuse
	configured, err := m.code.configure(values)
	if err != nil {
		return refused(m.name, fmt.Errorf("with its default parameters, %w", err))
	}
	defer configured.Close()
	trial := &trial{checked: checked{runner: configured, name: m.name, log: m.log}, random: rand.New(rand.NewPCG(1, 2))}
	switch info := m.Info(); info.Kind {
	case policy.KindPartitioner:
		err = trial.partitioner(info)
	case policy.KindFlush:
		err = trial.flush()
	case policy.KindRetention:
		err = trial.retention()
	}
	if err != nil {
		return fault.New(kerr.InvalidConfig, "%v (found by trying it on generated input)", err)
	}
	return nil
}

type trial struct {
	checked
	random *rand.Rand
}

func (t *trial) partitioner(info policy.Info) error {
	keys := t.sampleKeys()
	if info.DerivesKey {
		if err := t.derive(keys); err != nil {
			return err
		}
	}
	for i, count := range checkedCounts {
		if err := t.place(keys, count, checkedCounts[max(i-1, 0)], info.WantsHomes); err != nil {
			return err
		}
	}
	return nil
}

// sampleKeys returns the empty key, some text and some binary keys.
func (t *trial) sampleKeys() [][]byte {
	keys := [][]byte{{}}
	for len(keys) < checkedKeys {
		binary := make([]byte, 1+t.random.IntN(40))
		for i := range binary {
			binary[i] = byte(t.random.Uint32())
		}
		keys = append(keys, fmt.Appendf(nil, "key-%d", len(keys)), binary)
	}
	return keys
}

// askOrder lists every index below count once in order, and then twice more, shuffled.
func (t *trial) askOrder(count int) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	return append(append(order, t.random.Perm(count)...), t.random.Perm(count)...)
}

func (t *trial) derive(keys [][]byte) error {
	samples := []policy.Record{{Headers: []byte{0}}}
	for i, key := range keys {
		record := sdk.Record{Key: key, Value: fmt.Appendf(nil, `{"id":%d}`, i)}
		samples = append(samples, policy.Record(record.WithHeader("id", key)))
	}
	order := t.askOrder(len(samples))
	records, derived := make([]policy.Record, len(order)), make([][]byte, len(order))
	for i, sample := range order {
		records[i] = samples[sample]
	}
	if err := t.Keys(records, derived); err != nil {
		return err
	}
	for i, sample := range order {
		if first := derived[sample]; !bytes.Equal(derived[i], first) || (derived[i] == nil) != (first == nil) {
			return t.failed("Key", fmt.Errorf("gave one record the keys %.40q and %.40q: %w", first, derived[i], errImpure))
		}
	}
	return nil
}

func (t *trial) place(keys [][]byte, partitions, previous int32, withHomes bool) error {
	order := t.askOrder(len(keys))
	p := policy.Placement{Partitions: partitions, Previous: previous, Answers: make([]int32, len(order))}
	for _, sample := range order {
		home := policy.NoHome
		if withHomes && sample%3 == 1 {
			home = int32(sample) % min(partitions, previous)
		}
		p.Keys, p.Homes = append(p.Keys, keys[sample]), append(p.Homes, home)
	}
	if err := t.Place(&p); err != nil {
		return err
	}
	for i, sample := range order {
		if first := p.Answers[sample]; p.Answers[i] != first {
			return t.failed("Place", fmt.Errorf("sent the key %q to partition %d and then to %d: %w",
				keys[sample], first, p.Answers[i], errImpure))
		}
	}
	return nil
}

func (t *trial) flush() error {
	for step := range int64(30) {
		size := int64(1) << step
		_, err := t.Decide(policy.Unsynced{
			Bytes: 100 * size, Records: size, Age: time.Duration(size-1) * time.Microsecond,
			WriteBytes: 100 * min(size, 8192), WriteRecords: min(size, 8192), Acks: int16(step%3 - 1),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// retention starts from a partition with no segments and no readers, and lets it fill.
func (t *trial) retention() error {
	const hour = int64(time.Hour / time.Millisecond)
	p := policy.Partition{Now: 500_000 * hour, RetentionMillis: -1, RetentionBytes: -1, TotalDiskBytes: 32 << 30}
	for step := range int64(16) {
		p.FreeDiskBytes = p.TotalDiskBytes - step<<30
		if _, err := t.Retain(&p); err != nil {
			return err
		}
		p.Segments = append(p.Segments, policy.Segment{
			Base: p.End, End: p.End + 1000, Bytes: 1 << 30, Created: p.Now, Newest: p.Now + hour,
		})
		p.Committed = []int64{p.End, p.End / 2, -1}[:step%4]
		p.End, p.Now = p.End+1000, p.Now+hour
		p.RetentionMillis, p.RetentionBytes = 8*hour, 12<<30
	}
	return nil
}
