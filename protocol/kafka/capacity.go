package kafka

import (
	"container/list"
	"crypto/tls"
	"net"
	"time"

	"weir/core/access"
)

// fullLogPause is the least time between two warnings of a full table.
const fullLogPause = 10 * time.Second

// Sever frees a connection's descriptor before it returns, so that a flood cannot outrun the closing.
// It skips the farewell of TLS, which can block.
func Sever(socket net.Conn) {
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	_ = socket.Close()
}

// expendable lists the connections that give way to a new one when the table is full, oldest first.
// The server's mutex guards it.
type expendable struct {
	// strangers have not logged in or, on a broker without logins, have sent no whole request.
	strangers list.List
	quiet     list.List
	loggedAt  time.Time
}

// place is where a connection is listed as expendable. Only its own goroutine changes it, once that runs.
type place struct {
	list    *list.List
	element *list.Element
}

// moveTo lists a connection, or with nil takes it off its list. It needs the server's mutex.
func (c *conn) moveTo(to *list.List) {
	if c.place.list != nil {
		c.place.list.Remove(c.place.element)
	}
	if c.place.list = to; to != nil {
		c.place.element = to.PushBack(c)
	}
}

// makeRoom reports whether one more connection may come, if need be at the cost of another. It needs the server's mutex.
func (s *Server) makeRoom() bool {
	limit := s.broker.Limits().MaxConnections
	if limit == 0 || len(s.conns) < limit {
		return true
	}
	if now := time.Now(); now.Sub(s.expendable.loggedAt) > fullLogPause {
		s.expendable.loggedAt = now
		s.logger.Warn("max.connections is reached: a new connection displaces one that is quiet or has not logged in, or else is refused", "limit", limit)
	}
	for _, candidates := range []*list.List{&s.expendable.strangers, &s.expendable.quiet} {
		if oldest := candidates.Front(); oldest != nil {
			displaced, _ := candidates.Remove(oldest).(*conn)
			delete(s.conns, displaced)
			displaced.cancel()
			Sever(displaced.socket)
			return true
		}
	}
	return false
}

// noteServed keeps the connection from being displaced, once it is no stranger.
func (c *conn) noteServed() {
	if c.place.list == nil || c.broker.Secured() && c.session.Principal == access.Anonymous {
		return
	}
	c.server.mutex.Lock()
	defer c.server.mutex.Unlock()
	c.moveTo(nil)
}

func (c *conn) noteQuiet() {
	c.server.mutex.Lock()
	defer c.server.mutex.Unlock()
	if c.place.list == nil {
		c.moveTo(&c.server.expendable.quiet)
	}
}
