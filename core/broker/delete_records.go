package broker

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/commit"
	"weir/core/fault"
)

// Trim asks to delete a partition's records before an offset, or all if that is -1, and takes the outcome.
type Trim struct {
	Partition int32
	Before    int64

	Err      error
	LogStart int64
}

// DeleteRecords raises the log start of some of a topic's partitions, durably.
func (b *Broker) DeleteRecords(s *Session, name string, trims []Trim) {
	t, err := b.topicFor(s, access.DeleteTopic, name)
	if err == nil {
		if ticket := b.submitTrims(t, trims); ticket != nil {
			err = ticket.Wait()
		}
	}
	for i := range trims {
		d := &trims[i]
		if d.Err = cmp.Or(d.Err, err); d.Err != nil {
			d.LogStart = -1
		}
	}
}

// submitTrims also writes a start that is not new, since the entry that set it may not be durable yet. The files go
// with the next sweep.
func (b *Broker) submitTrims(t *topic, trims []Trim) *commit.Ticket {
	t.mu.Lock()
	defer t.mu.Unlock()
	starts := map[int32]int64{}
	for i := range trims {
		d := &trims[i]
		if d.LogStart, d.Err = t.startAfter(d); d.Err == nil {
			starts[d.Partition] = max(starts[d.Partition], d.LogStart)
		}
	}
	if len(starts) == 0 {
		return nil
	}
	return b.submitEdit(t, &edit{Of: &t.id, Starts: starts})
}

// startAfter returns where a trim would leave its partition's start. It needs mu.
func (t *topic) startAfter(d *Trim) (int64, error) {
	view := t.view.Load()
	p, err := view.partition(d.Partition)
	if err != nil {
		return 0, err
	}
	switch offsets, cleanup := p.log.Offsets(), view.config.Cleanup; {
	case t.gone.Load():
		return 0, unknownTopic(view.Name)
	case cleanup.Compacts && !cleanup.Deletes:
		return 0, fault.New(kerr.PolicyViolation, "topic %s is only compacted: add delete to its cleanup.policy first", view.Name)
	case d.Before == latestOffset:
		return offsets.Committed, nil
	case d.Before < 0 || d.Before > offsets.Committed:
		return 0, fault.New(kerr.OffsetOutOfRange, "offset %d is outside the log, which ends at %d", d.Before, offsets.Committed)
	default:
		return max(d.Before, offsets.Start), nil
	}
}
