package quota

import (
	"maps"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	// Burst is how much of its rate an account can save up while it is quiet.
	Burst = time.Second
	// LongestPause bounds one pause. What is still owed then falls on the next request.
	LongestPause = 10 * time.Minute
	// mostOwed keeps a huge request at a tiny rate from overflowing.
	mostOwed = 24 * time.Hour
)

// Client is who makes a request.
type Client struct{ User, ID string }

// account is the clients that share one quota. Names are hashed, since a client may choose any.
type account struct {
	user, client uint64
	direction    Direction
}

// find returns the rate of the most specific entity that has one, in Kafka's order, or 0.
func (s *Store) find(c Client, direction Direction) (float64, account) {
	for _, user := range [...]Side{{Named, c.User}, {Scope: Default}, Everyone.User} {
		for _, client := range [...]Side{{Named, c.ID}, {Scope: Default}, Everyone.Client} {
			if rate := s.rates[Entity{user, client}][direction]; rate > 0 {
				return rate, account{user.share(c.User), client.share(c.ID), direction}
			}
		}
	}
	return 0, account{}
}

func (s Side) share(name string) uint64 {
	if s.Scope == Absent {
		return 0
	}
	return xxh3.HashString(name)
}

// Rate returns the bytes a second that apply to a client, or 0 for no limit.
func (s *Store) Rate(c Client, direction Direction) float64 {
	s.Lock()
	defer s.Unlock()
	rate, _ := s.find(c, direction)
	return rate
}

// Charge counts bytes against a client's quota, and returns how long the client must pause to keep to it.
func (s *Store) Charge(c Client, direction Direction, bytes int64, now time.Time) time.Duration {
	s.Lock()
	defer s.Unlock()
	rate, payer := s.find(c, direction)
	if rate == 0 {
		return 0
	}
	if len(s.paidUntil) >= s.pruneAt {
		maps.DeleteFunc(s.paidUntil, func(_ account, until time.Time) bool { return now.Sub(until) >= Burst })
		s.pruneAt = 2*len(s.paidUntil) + 1024
	}
	owed := -Burst
	if until, known := s.paidUntil[payer]; known {
		owed = max(owed, until.Sub(now))
	}
	owed = time.Duration(min(float64(owed)+float64(bytes)/rate*float64(time.Second), float64(mostOwed)))
	s.paidUntil[payer] = now.Add(owed)
	return min(max(owed, 0), LongestPause).Truncate(time.Millisecond)
}
