package txn

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

const (
	// lastEpoch is never given to a producer, so that any producer can be fenced.
	lastEpoch = math.MaxInt16
	// maxNameBytes is the longest string that the older versions of Kafka's replies can carry.
	maxNameBytes = math.MaxInt16
)

// Grant is the answer to Init: an incarnation, or else an Ending to finish before asking again.
type Grant struct {
	Producer
	Commit journal.Commit
	Ending *Ending
}

// Init gives a transactional id its next epoch, which fences whoever held it. A caller that names the incarnation it
// has gets a new one only if it has not been fenced itself, and gets the same answer if it asks twice.
func (c *Coordinator) Init(caller Caller, timeoutMillis int32) (Grant, error) {
	if err := c.checkInit(caller, timeoutMillis); err != nil {
		return Grant{}, err
	}
	c.Lock()
	defer c.Unlock()
	t := c.byName[caller.TransactionalID]
	next := Status{Caller: caller, TimeoutMillis: timeoutMillis, StartedMillis: -1, previous: caller.Producer}
	named := caller.Producer != NoProducer
	inherits := named && t != nil && caller.Producer == t.previous
	switch {
	case t == nil && len(c.byName) >= c.options.MaxIDs:
		return Grant{}, fault.New(kerr.PolicyViolation, "the broker has %d transactional ids, which is its max.transactional.ids", c.options.MaxIDs)
	case t == nil:
		if err := c.roomFor(idBytes + len(caller.TransactionalID)); err != nil {
			return Grant{}, err
		}
		next.Producer = Producer{ID: c.options.NewID()}
	case t.ending:
		return Grant{}, ErrEnding
	case named && caller.Producer != t.Producer && !inherits:
		return Grant{}, errFenced
	case inherits && t.State == Ongoing:
		return Grant{Producer: t.Producer, Commit: c.lastWrite}, nil
	case t.State == Ongoing:
		return Grant{Ending: t.fence(caller.Producer)}, nil
	case inherits && t.Epoch < lastEpoch:
		next.Producer = t.Producer
	case t.Epoch >= lastEpoch-1:
		next.Producer = Producer{ID: c.options.NewID()}
	default:
		next.Producer = Producer{ID: t.ID, Epoch: t.Epoch + 1}
	}
	c.write(&entry{Status: next})
	return Grant{Producer: next.Producer, Commit: c.lastWrite}, nil
}

func (c *Coordinator) checkInit(caller Caller, timeoutMillis int32) error {
	switch {
	case caller.TransactionalID == "":
		return errNoID
	case len(caller.TransactionalID) > maxNameBytes:
		return fault.New(kerr.InvalidRequest, "a transactional id of %d bytes is over the limit of %d", len(caller.TransactionalID), maxNameBytes)
	case timeoutMillis <= 0 || int64(timeoutMillis) > c.options.MaxTimeoutMillis:
		return fault.New(kerr.InvalidTransactionTimeout, "the transaction timeout is %d ms, but must be from 1 to transaction.max.timeout.ms (%d)",
			timeoutMillis, c.options.MaxTimeoutMillis)
	}
	return nil
}

// Expire forgets the transactional ids that have had no transaction since a time.
func (c *Coordinator) Expire(beforeMillis int64) {
	c.Lock()
	defer c.Unlock()
	for _, t := range sorted(c.byName, func(t *transaction) bool { return !t.State.Unfinished() && t.updatedMillis < beforeMillis }) {
		c.write(&entry{Status: Status{Caller: t.Caller, State: Dead}})
	}
}
