package broker

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"weir/core/access"
	"weir/core/route"
)

// Session is one connection, or one HTTP request. It is used by one goroutine at a time.
type Session struct {
	Principal, Host, ClientID string

	standing standing
	all      *sessions
	id       int64
	opened   time.Time
	// fetched is what the session has seen of the topics that it reads.
	fetched map[*topic]*fetchedTopic
	// fetchesFor is the group that its fetches of some topic were last found to count for.
	fetchesFor string
	// attended are the groups that the client believes it is a member of.
	attended map[attendance]struct{}
	// routes is set once the session has written to a routed topic.
	routes bool
	// routed has the ids of the routed topics that the session has written to while there were quotas.
	routed map[[16]byte]struct{}
}

type sessions struct {
	// last starts at the time in nanoseconds, so that ids differ from those in stored entries.
	last atomic.Int64

	mu        sync.Mutex
	attending map[attendance]int
}

// attendance is the hash of a group, a host and a client id, which a client may make long and many.
type attendance uint64

// mostAttended is far more groups than one connection serves. Further ones are not noted.
const mostAttended = 64

var attendanceSeed = maphash.MakeSeed()

func (s *Session) attendanceAt(group string) attendance {
	return attendance(maphash.Comparable(attendanceSeed, [...]string{group, s.Host, s.ClientID}))
}

// Connect starts the session of a client at an address.
func (b *Broker) Connect(host string) *Session {
	s := &Session{Principal: access.Anonymous, Host: host, all: &b.sessions, id: b.sessions.last.Add(1), opened: b.clock.Now()}
	if b.secured {
		s.standing.store = b.access
	}
	return s
}

// Close ends the session.
func (s *Session) Close() {
	for a := range s.attended {
		s.setAttendance(a, false)
	}
	for t, seen := range s.fetched {
		t.meters.fetchers.remove(seen)
	}
	s.fetched = nil
}

func (s *Session) origin() route.Origin {
	return route.Origin{Connection: s.id, Host: s.Host, ClientID: s.ClientID, Since: s.opened}
}

// attend notes whether the client has just been told that it is a member of a group.
func (s *Session) attend(group string, member bool) {
	s.setAttendance(s.attendanceAt(group), member)
}

func (s *Session) setAttendance(a attendance, member bool) {
	if _, was := s.attended[a]; was == member || member && len(s.attended) == mostAttended {
		return
	}
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	if !member {
		delete(s.attended, a)
		if s.all.attending[a]--; s.all.attending[a] == 0 {
			delete(s.all.attending, a)
		}
		return
	}
	if s.attended == nil {
		s.attended = map[attendance]struct{}{}
	}
	s.attended[a] = struct{}{}
	s.all.attending[a]++
}

// mayAttend reports whether a client like this session's is connected, and has not heard that it has left a group.
func (s *Session) mayAttend(group string) bool {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	return s.all.attending[s.attendanceAt(group)] > 0
}
