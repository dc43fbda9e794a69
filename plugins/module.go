package plugins

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/policy"
	"weir/sdk"
)

// code is a plugin in one of its two forms: linked natively, or WASM.
type code interface {
	configure(values sdk.Values) (runner, error)
	close()
}

// runner is a plugin with its parameters. Only the methods of its own kind are called, and its answers are not trusted.
type runner interface {
	policy.Partitioner
	policy.Flush
	policy.Retention
}

// module is a policy.Module. It holds all that the two forms have in common.
type module struct {
	name        string
	description sdk.Description
	code        code
	// log is nil for a bundled policy.
	log *guestLog
}

func (m *module) Info() policy.Info { return infoOf(m.description) }
func (m *module) Close()            { m.code.close() }

func (m *module) Partitioner(params policy.Params) (policy.Partitioner, error) {
	return m.open(policy.KindPartitioner, params)
}

func (m *module) Flush(params policy.Params) (policy.Flush, error) {
	return m.open(policy.KindFlush, params)
}

func (m *module) Retention(params policy.Params) (policy.Retention, error) {
	return m.open(policy.KindRetention, params)
}

func (m *module) open(kind policy.Kind, params policy.Params) (runner, error) {
	if own := kinds[m.description.Kind]; own != kind {
		return nil, refused(m.name, fmt.Errorf("it is a %s plugin, not a %s plugin", own, kind))
	}
	values, err := parseParams(m.description, params)
	if err != nil {
		return nil, refused(m.name, err)
	}
	configured, err := m.code.configure(values)
	if err != nil {
		return nil, refused(m.name, err)
	}
	return &checked{runner: configured, name: m.name, log: m.log}, nil
}

// refused is the error for a module or parameters that cannot be used.
func refused(name string, cause error) error {
	return fault.New(kerr.InvalidConfig, "plugin %q: %w", name, cause)
}

// checked refuses a runner's impossible answers, and puts the plugin's name on its errors.
type checked struct {
	runner
	name string
	log  *guestLog
}

// failed uses INVALID_RECORD because producers do not retry it, and show its message.
func (c *checked) failed(callback string, cause error) error {
	if cause == nil {
		return nil
	}
	if _, known := errors.AsType[logged](cause); c.log != nil && !known && !errors.Is(cause, errClosed) {
		c.log.failed(cause, nil, "")
	}
	return fault.New(kerr.InvalidRecord, "plugin %q: %s %w", c.name, callback, cause)
}

func (c *checked) Keys(records []policy.Record, keys [][]byte) error {
	return c.failed("Key", c.runner.Keys(records, keys))
}

func (c *checked) Place(p *policy.Placement) error {
	if err := c.runner.Place(p); err != nil {
		return c.failed("Place", err)
	}
	for _, answer := range p.Answers {
		if answer < 0 || answer >= p.Partitions {
			return c.failed("Place", fmt.Errorf("answered %d, but the partitions are 0 to %d", answer, p.Partitions-1))
		}
	}
	return nil
}

func (c *checked) Decide(state policy.Unsynced) (policy.FlushPlan, error) {
	plan, err := c.runner.Decide(state)
	switch {
	case err != nil:
	case plan.SyncWithin < policy.Never:
		err = fmt.Errorf("asked for a sync within %v: answer 0, a delay or Never", plan.SyncWithin)
	case plan.SyncWithin == policy.Never && plan.Wait:
		err = errors.New("asked to wait for a sync that never comes")
	default:
		return plan, nil
	}
	return policy.FlushPlan{Wait: true}, c.failed("Decide", err)
}

func (c *checked) Retain(p *policy.Partition) (policy.RetentionPlan, error) {
	plan, err := c.runner.Retain(p)
	if err != nil {
		return policy.RetentionPlan{Start: p.Start}, c.failed("Retain", err)
	}
	return plan, nil
}
