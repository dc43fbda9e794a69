package access

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/journal"
)

// The most that a store holds.
const (
	MaxACLs  = 50_000
	MaxUsers = 10_000
)

// Store is the journal.Part that holds the users and the ACLs. Readers take no lock.
type Store struct {
	sync.Mutex
	journal journal.Writer
	state   atomic.Pointer[state]
	hashing *turns
}

// state is replaced, never written to. Its JSON is the snapshot.
type state struct {
	// ACLs are sorted and distinct.
	ACLs  []ACL           `json:"acls,omitempty"`
	Users map[string]User `json:"users,omitempty"`
	// Secret gives the names that are no user's a salt that outlasts a restart, as a real one does.
	Secret string `json:"secret,omitempty"`

	revision int64
}

// entry is one change. Its JSON is the journal's entry.
type entry struct {
	Add    []ACL `json:"add,omitempty"`
	Remove []ACL `json:"remove,omitempty"` // sorted
	// Users replaces these users, and removes those that have no credentials.
	Users  map[string]User `json:"users,omitempty"`
	Secret string          `json:"secret,omitempty"`
}

// NewStore returns a store with no users and no ACLs.
func NewStore(writer journal.Writer) *Store {
	s := &Store{journal: writer, hashing: newTurns()}
	s.state.Store(&state{})
	return s
}

// Apply implements journal.Part.
func (s *Store) Apply(encoded []byte) error {
	var e entry
	if err := json.Unmarshal(encoded, &e); err != nil {
		return err
	}
	s.state.Store(s.state.Load().after(e))
	return nil
}

func (before *state) after(e entry) *state {
	next := &state{ACLs: before.ACLs, Users: map[string]User{}, Secret: before.Secret + e.Secret, revision: before.revision + 1}
	if len(e.Add)+len(e.Remove) > 0 {
		next.ACLs = slices.DeleteFunc(slices.Concat(before.ACLs, e.Add), func(a ACL) bool {
			_, removed := slices.BinarySearchFunc(e.Remove, a, compare)
			return removed
		})
		slices.SortFunc(next.ACLs, compare)
		next.ACLs = slices.Compact(next.ACLs)
	}
	maps.Copy(next.Users, before.Users)
	for name, user := range e.Users {
		user.addedAt = next.revision
		if was, existed := before.Users[name]; existed {
			user.addedAt = was.addedAt
		}
		next.Users[name] = user
	}
	maps.DeleteFunc(next.Users, func(_ string, u User) bool { return len(u.Credentials) == 0 })
	return next
}

// Revision counts the changes since the broker started.
func (s *Store) Revision() int64 { return s.state.Load().revision }

// Snapshot implements journal.Part.
func (s *Store) Snapshot() []byte { return mustEncode(s.state.Load()) }

// Restore implements journal.Part.
func (s *Store) Restore(snapshot []byte) error {
	var restored state
	if err := json.Unmarshal(snapshot, &restored); err != nil {
		return err
	}
	s.state.Store(&restored)
	return nil
}

func mustEncode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// change makes the entry that propose returns durable, unless it would pass a limit.
func (s *Store) change(propose func(*state) (entry, error)) error {
	s.Lock()
	current := s.state.Load()
	e, err := propose(current)
	next := current.after(e)
	if err == nil && (len(next.ACLs) > MaxACLs || len(next.Users) > MaxUsers) {
		err = fault.New(kerr.PolicyViolation, "the broker keeps at most %d ACLs and %d users: remove some first", MaxACLs, MaxUsers)
	}
	if err != nil {
		s.Unlock()
		return err
	}
	written := s.journal.Write(mustEncode(e))
	s.state.Store(next)
	s.Unlock()
	return written.Wait()
}

// ACLs returns those that a filter picks, sorted by resource.
func (s *Store) ACLs(filter Filter) []ACL {
	return slices.DeleteFunc(append([]ACL{}, s.state.Load().ACLs...), func(a ACL) bool { return !filter.picks(a) })
}

// AddACLs durably adds all of the ACLs, or none.
func (s *Store) AddACLs(acls []ACL) error {
	for _, a := range acls {
		if err := a.Check(); err != nil {
			return err
		}
	}
	return s.change(func(*state) (entry, error) { return entry{Add: acls}, nil })
}

// RemoveACLs durably removes what the filters pick. It returns each ACL under the first filter that picked it.
func (s *Store) RemoveACLs(filters []Filter) ([][]ACL, error) {
	removed := make([][]ACL, len(filters))
	return removed, s.change(func(current *state) (e entry, _ error) {
		for _, a := range current.ACLs {
			if i := slices.IndexFunc(filters, func(f Filter) bool { return f.picks(a) }); i >= 0 {
				removed[i], e.Remove = append(removed[i], a), append(e.Remove, a)
			}
		}
		return e, nil
	})
}
