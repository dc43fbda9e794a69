package txn

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/journal"
)

// Ending is a transaction that takes nothing more. Whoever is given one must Decide and then Complete it.
type Ending struct {
	// Status is the decision. Its Producer is the one for the markers.
	Status
	// Lanes are sorted, and Offsets are sorted by group.
	Lanes   []Lane
	Offsets []Offset
	// Recovered is set if the decision was made before a restart, so that some markers may have been written.
	Recovered bool
}

// Commits reports the outcome.
func (e *Ending) Commits() bool { return e.State == PrepareCommit }

func (t *transaction) close(decision State) *Ending {
	t.ending = true
	whole := t.asEntry()
	whole.State = decision
	return &Ending{Status: whole.Status, Lanes: whole.lanes, Offsets: whole.offsets, Recovered: t.State != Ongoing}
}

// fence aborts under a new epoch, which only heir may ask for.
func (t *transaction) fence(heir Producer) *Ending {
	e := t.close(PrepareAbort)
	e.Epoch, e.previous = min(t.Epoch, lastEpoch-1)+1, heir
	return e
}

// End closes a producer's transaction. For a retry of one that has ended as asked, it returns only what to wait for.
func (c *Coordinator) End(caller Caller, commit bool) (*Ending, journal.Commit, error) {
	decision, outcome := PrepareAbort, CompleteAbort
	if commit {
		decision, outcome = PrepareCommit, CompleteCommit
	}
	c.Lock()
	defer c.Unlock()
	t, err := c.find(caller)
	switch {
	case err != nil && (commit || !errors.Is(err, errLost)):
		return nil, nil, err
	case t.ending:
		return nil, nil, ErrEnding
	case t.State == Ongoing:
		return t.close(decision), nil, nil
	case t.State == outcome:
		return nil, c.lastWrite, nil
	}
	return nil, nil, fault.New(kerr.InvalidTxnState, "producer %d has no open transaction: its state is %s", caller.ID, t.State)
}

// Abort closes a producer's open transaction on an operator's word, and fences the producer. It returns nil if none is open.
func (c *Coordinator) Abort(p Producer) (*Ending, error) {
	c.Lock()
	defer c.Unlock()
	t := c.byProducer[p.ID]
	switch {
	case t == nil:
		return nil, nil
	case t.Epoch != p.Epoch:
		return nil, fault.New(kerr.InvalidProducerEpoch, "producer %d is at epoch %d, not %d", p.ID, t.Epoch, p.Epoch)
	case t.ending:
		return nil, ErrEnding
	case t.State != Ongoing:
		return nil, nil
	}
	return t.fence(NoProducer), nil
}

// Overdue closes the transactions that have timed out. Their producers must ask for a new epoch.
func (c *Coordinator) Overdue() []*Ending {
	c.Lock()
	defer c.Unlock()
	now := c.nowMillis()
	var endings []*Ending
	for _, t := range sorted(c.unfinished, func(t *transaction) bool { return !t.ending && now-t.StartedMillis > int64(t.TimeoutMillis) }) {
		endings = append(endings, t.fence(t.Producer))
	}
	return endings
}

// Busy reports whether any transaction is unfinished.
func (c *Coordinator) Busy() bool {
	c.Lock()
	defer c.Unlock()
	return len(c.unfinished) > 0
}

// Resume follows recovery. It returns the transactions that were decided but not completed, and those that must abort
// because they wrote to a topic that may have lost records. No request may be served before the commit is done.
func (c *Coordinator) Resume(mayHaveLost func(catalog.TopicID) bool) ([]*Ending, journal.Commit) {
	c.Lock()
	defer c.Unlock()
	var endings []*Ending
	for _, t := range sorted(c.unfinished, nil) {
		if t.State != Ongoing {
			endings = append(endings, t.close(t.State))
			continue
		}
		// Written even if nothing is lost: a power cut that took every later entry would else pass for a clean stop.
		status := t.Status
		for lane := range t.lanes {
			status.lost = status.lost || mayHaveLost(lane.Topic)
		}
		if c.write(&entry{Status: status}); t.lost {
			endings = append(endings, t.fence(t.Producer))
		}
	}
	return endings, c.lastWrite
}

// Decide journals the outcome. Every record of the transaction must be in its partition, and synced.
func (c *Coordinator) Decide(e *Ending) {
	c.Lock()
	defer c.Unlock()
	c.write(&entry{Status: e.Status})
}

// Complete journals that the markers and offsets have been, and lets the producer begin its next transaction.
func (c *Coordinator) Complete(e *Ending) journal.Commit {
	c.Lock()
	defer c.Unlock()
	status := e.Status
	if status.State = CompleteAbort; e.Commits() {
		status.State = CompleteCommit
	}
	c.write(&entry{Status: status})
	c.byName[e.TransactionalID].ending = false
	return c.lastWrite
}

// Describe returns a transactional id's status, and the sorted lanes of its unfinished transaction.
func (c *Coordinator) Describe(transactionalID string) (Status, []Lane, error) {
	c.Lock()
	defer c.Unlock()
	t := c.byName[transactionalID]
	switch {
	case transactionalID == "":
		return Status{}, nil, errNoID
	case t == nil:
		return Status{}, nil, fault.New(kerr.TransactionalIDNotFound, "there is no transactional id %.200q", transactionalID)
	}
	return t.Status, slices.SortedFunc(maps.Keys(t.lanes), compareLanes), nil
}

// List returns the status of every transactional id, sorted.
func (c *Coordinator) List() []Status {
	c.Lock()
	all := make([]Status, 0, len(c.byName))
	for _, t := range c.byName {
		all = append(all, t.Status)
	}
	c.Unlock()
	slices.SortFunc(all, func(a, b Status) int { return cmp.Compare(a.TransactionalID, b.TransactionalID) })
	return all
}
