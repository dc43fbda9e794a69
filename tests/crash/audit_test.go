package crash

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/txn"
)

// findings are what a recovered broker holds.
type findings struct {
	powerWasCut bool
	// outcome is that of the transaction that was open.
	outcome    outcome
	transactor txn.Producer
	plugin     string
	topics     map[*topic]*topicFindings
}

type topicFindings struct {
	places                map[*record]place
	starts, ends, commits []int64
	newest                [keys]*record
	allowedLosses         int
}

// audit compares a recovered broker with the model, which it does not change.
func (m *model) audit(s *server, powerWasCut, tryCommit bool) (*findings, error) {
	f := &findings{powerWasCut: powerWasCut, topics: map[*topic]*topicFindings{}}
	for _, listed := range s.Plugins(s.session) {
		if listed.Name == plugin && listed.Current {
			f.plugin = listed.Hash
		}
	}
	if !m.plugin.allows(f.plugin) {
		return nil, fmt.Errorf("the plugin is at version %q, not %v", f.plugin, m.plugin)
	}
	if err := m.auditTransaction(s, f, tryCommit); err != nil {
		return nil, err
	}
	for _, t := range m.topics {
		if err := m.auditTopic(s, f, t); err != nil {
			return nil, fmt.Errorf("topic %s (%s): %w", t.name, t.settings["flush.policy"], err)
		}
	}
	if len(s.log.lines) > 0 {
		return nil, fmt.Errorf("the broker logged: %s", s.log.lines[0])
	}
	return f, nil
}

// auditTransaction ends the open transaction, as its producer or that one's successor would, and learns the outcome.
func (m *model) auditTransaction(s *server, f *findings, tryCommit bool) (err error) {
	x, allowed := m.open, settled(m.lastCommitted)
	if x != nil && x.outcome == committing {
		allowed.asked = x.number
	}
	if x != nil && x.ready && tryCommit && s.EndTransaction(s.session, m.caller(), true) == nil {
		allowed = settled(x.number)
	}
	f.transactor.ID, f.transactor.Epoch, err = s.InitProducer(s.session, broker.InitProducer{
		TransactionalID: new(transactionalID), TimeoutMillis: 600_000, ID: -1, Epoch: -1,
	})
	if err != nil {
		return err
	}
	last, err := s.committed(transactionGroup, m.topics[plain].name, 0)
	if err == nil && !allowed.allows(last) {
		err = fmt.Errorf("the last transaction to commit its offset is %d, not %v", last, allowed)
	}
	if f.outcome = aborted; x != nil && last == x.number {
		f.outcome = committed
	}
	return err
}

func (m *model) caller() txn.Caller {
	return txn.Caller{TransactionalID: transactionalID, Producer: m.transactor}
}

// outcomeOf returns committed for a record outside of any transaction.
func (m *model) outcomeOf(r *record, ofOpen outcome) outcome {
	switch r.in {
	case nil:
		return committed
	case m.open:
		return ofOpen
	}
	return r.in.outcome
}

func (m *model) auditTopic(s *server, f *findings, t *topic) error {
	d, err := s.DescribeTopic(s.session, t.name)
	for ; err == nil && d.HeldRecords > 0; d, err = s.DescribeTopic(s.session, t.name) {
		s.clock.Advance(time.Second)
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) && t.partitions.allows(0) {
		return nil
	} else if err != nil {
		return err
	}
	if count := int32(len(d.Partitions)); !t.partitions.allows(count) {
		return fmt.Errorf("it has %d partitions, not %v", count, t.partitions)
	}
	found := &topicFindings{places: map[*record]place{}}
	f.topics[t] = found
	for partition := range int32(len(d.Partitions)) {
		if err := m.auditPartition(s, f, t, partition); err != nil {
			return fmt.Errorf("partition %d: %w", partition, err)
		}
	}
	for _, r := range t.records {
		_, present := found.places[r]
		switch newest := found.newest[r.key]; {
		case present, r.gone, m.outcomeOf(r, f.outcome) != committed, !r.promised && r.in == nil:
		case r.place != nil && r.place.offset < found.starts[r.place.partition]:
		case t == m.topics[compacted] && newest != nil && newest.id > r.id:
		case f.powerWasCut && !r.safe && r.in == nil:
			found.allowedLosses++
		default:
			return fmt.Errorf("record %d is lost", r.id)
		}
	}
	return nil
}

func (m *model) auditPartition(s *server, f *findings, t *topic, partition int32) error {
	got, err := s.read(t.name, partition, 0)
	commit, commitErr := s.committed(readers, t.name, partition)
	found, lossless := f.topics[t], !f.powerWasCut || !t.lossy
	found.starts, found.ends, found.commits = append(found.starts, got.start), append(found.ends, got.end), append(found.commits, commit)
	switch {
	case err != nil || commitErr != nil:
		return errors.Join(err, commitErr)
	case got.start > 0 && t != m.topics[retained]:
		return fmt.Errorf("the log starts at %d, though nothing was to be deleted", got.start)
	case got.next < got.end:
		return fmt.Errorf("the records from %d to %d cannot be read", got.next, got.end)
	case !t.commits[partition].allows(commit) && !t.partitions.allows(0):
		return fmt.Errorf("the committed offset is %d, not %v", commit, t.commits[partition])
	case got.end < commit, lossless && got.end < t.shown[partition]:
		return fmt.Errorf("the end went back to %d, though %d was shown and %d is committed", got.end, t.shown[partition], commit)
	}
	for _, stored := range got.records {
		at := place{partition, stored.Offset}
		r, err := m.identify(t, stored, f.outcome)
		if r != nil && (lossless || r.safe || stored.Offset < commit) {
			err = t.checkPlace(r, at)
		}
		if r != nil && err == nil {
			err = found.add(r, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// identify returns the record that a consumer was given, or nil for a filler.
func (m *model) identify(t *topic, stored batch.Record, ofOpen outcome) (*record, error) {
	if len(stored.Value) == 0 {
		return nil, nil
	}
	r := m.records[binary.BigEndian.Uint32(stored.Value)]
	switch {
	case r.topic != t || r.gone:
		return nil, fmt.Errorf("record %d has appeared at offset %d, where it should not be", r.id, stored.Offset)
	case m.outcomeOf(r, ofOpen) != committed:
		return nil, fmt.Errorf("record %d is shown, though its transaction has not committed", r.id)
	}
	return r, nil
}

func (t *topic) checkPlace(r *record, at place) error {
	if r.place != nil && *r.place != at {
		return fmt.Errorf("record %d has moved from %v to %v", r.id, *r.place, at)
	}
	if other := t.places[at]; other != nil && other != r {
		return fmt.Errorf("%v held record %d, and now holds record %d", at, other.id, r.id)
	}
	return nil
}

// add checks for duplicates and for key order. No key moves in these topics, so each has one partition.
func (found *topicFindings) add(r *record, at place) error {
	if first, twice := found.places[r]; twice {
		return fmt.Errorf("record %d is at both %v and %v", r.id, first, at)
	}
	if before := found.newest[r.key]; before != nil && (before.id > r.id || found.places[before].partition != at.partition) {
		return fmt.Errorf("record %d at %v follows record %d of its key at %v", r.id, at, before.id, found.places[before])
	}
	found.places[r], found.newest[r.key] = at, r
	return nil
}
