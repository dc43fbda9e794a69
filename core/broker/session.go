package broker

import "sync/atomic"

// Session is one connection, or one HTTP request. It is used by one goroutine at a time.
type Session struct {
	Principal, Host, ClientID string

	id int64
	// fetched is what the session has seen of the topics that it reads.
	fetched map[*topic]*fetchedTopic
}

type sessions struct{ last atomic.Int64 }

// Connect starts the session of a client at an address.
func (b *Broker) Connect(host string) *Session {
	return &Session{Host: host, id: b.sessions.last.Add(1)}
}

// Close ends the session.
func (s *Session) Close() { s.fetched = nil }
