package txn

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// About the memory that each takes, beyond its text.
const (
	idBytes     = 768
	laneBytes   = 64
	groupBytes  = 64
	offsetBytes = 320
)

// fullLogPause is the least time between two warnings. They matter because replies about transactions carry no message.
const fullLogPause = 10 * time.Second

func (o Offset) weight() int { return offsetBytes + len(o.Group) + len(o.Metadata) }

// growthBy returns what an entry without repeats adds to a transaction.
func (t *transaction) growthBy(e *entry) (growth int) {
	for _, lane := range e.lanes {
		if !has(t.lanes, lane) {
			growth += laneBytes
		}
	}
	for _, group := range e.groups {
		if !has(t.groups, group) {
			growth += groupBytes + len(group)
		}
	}
	for _, o := range e.offsets {
		if growth += o.weight(); has(t.offsets, o.GroupLane) {
			growth -= t.offsets[o.GroupLane].weight()
		}
	}
	return growth
}

func (c *Coordinator) charge(t *transaction, bytes int) {
	t.weight += bytes
	c.weight += bytes
}

func (c *Coordinator) roomFor(growth int) error {
	if growth <= 0 || c.weight+growth <= c.options.MaxBytes {
		return nil
	}
	err := fault.New(kerr.PolicyViolation, "transactions take %d bytes of memory, and %d more would pass max.transaction.bytes (%d): end some, or raise it",
		c.weight, growth, c.options.MaxBytes)
	if now := c.options.Clock.Now(); now.Sub(c.fullLoggedAt) > fullLogPause {
		c.fullLoggedAt = now
		c.options.Logger.Warn("a transaction's request is refused", "cause", err)
	}
	return err
}
