package quota

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// MaxEntities is the most entities that may have a quota.
const MaxEntities = 100_000

// Quota is the rates of one entity.
type Quota struct {
	Entity Entity `json:"entity"`
	Rates  Rates  `json:"rates"`
}

// Store holds every quota. It is a journal.Part whose entries and snapshot are a JSON array of quotas, in which one
// with no rates is a removal. It is safe for concurrent use.
type Store struct {
	journal journal.Writer
	inUse   atomic.Bool

	sync.Mutex
	rates map[Entity]Rates
	// paidUntil has, for each account, the time at which its rate will have covered all that it has used.
	paidUntil map[account]time.Time
	pruneAt   int
}

// NewStore returns a store with no quotas.
func NewStore(writer journal.Writer) *Store {
	return &Store{journal: writer, rates: map[Entity]Rates{}, paidUntil: map[account]time.Time{}}
}

// InUse reports, without a lock, whether there is any quota.
func (s *Store) InUse() bool { return s.inUse.Load() }

// All returns every quota, sorted.
func (s *Store) All() []Quota {
	s.Lock()
	defer s.Unlock()
	return s.sorted()
}

func (s *Store) sorted() []Quota {
	all := make([]Quota, 0, len(s.rates))
	for entity, rates := range s.rates {
		all = append(all, Quota{entity, rates})
	}
	slices.SortFunc(all, func(a, b Quota) int { return a.Entity.compare(b.Entity) })
	return all
}

// Alter makes all the changes or none, and returns once they are durable.
func (s *Store) Alter(entity Entity, changes []Change, validateOnly bool) error {
	commit, err := s.write(entity, changes, validateOnly)
	if commit == nil {
		return err
	}
	return commit.Wait()
}

func (s *Store) write(entity Entity, changes []Change, validateOnly bool) (journal.Commit, error) {
	if err := entity.check(); err != nil {
		return nil, err
	}
	s.Lock()
	defer s.Unlock()
	before, exists := s.rates[entity]
	rates, err := before.with(changes)
	if err == nil && !exists && rates != (Rates{}) && len(s.rates) >= MaxEntities {
		err = fault.New(kerr.PolicyViolation, "%d entities have a quota, which is the limit: remove some, or use defaults", MaxEntities)
	}
	if err != nil || validateOnly {
		return nil, err
	}
	entry := encode([]Quota{{entity, rates}})
	if err := s.Apply(entry); err != nil {
		panic(err)
	}
	return s.journal.Write(entry), nil
}

func encode(quotas []Quota) []byte {
	encoded, err := json.Marshal(quotas)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Apply implements journal.Part. It forgives all debts, which were reckoned at the old rates.
func (s *Store) Apply(entry []byte) error {
	var quotas []Quota
	if err := json.Unmarshal(entry, &quotas); err != nil {
		return fmt.Errorf("%w: a stored quota does not fit its layout: %w", fault.ErrDamaged, err)
	}
	for _, q := range quotas {
		if s.rates[q.Entity] = q.Rates; q.Rates == (Rates{}) {
			delete(s.rates, q.Entity)
		}
	}
	clear(s.paidUntil)
	s.inUse.Store(len(s.rates) > 0)
	return nil
}

// Snapshot implements journal.Part.
func (s *Store) Snapshot() []byte { return encode(s.sorted()) }

// Restore implements journal.Part.
func (s *Store) Restore(snapshot []byte) error { return s.Apply(snapshot) }
