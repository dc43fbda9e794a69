package kafka

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
)

// conn is one client's connection.
type conn struct {
	server     *Server
	broker     *broker.Broker
	session    *broker.Session
	socket     net.Conn
	advertised endpoint
	login      *login // nil unless SASL is still to be done

	ctx    context.Context // ends at shutdown or abort
	cancel context.CancelFunc

	in       input
	burst    burst
	pipeline pipeline
	// out belongs to the pipeline while that has replies to give, and otherwise to the reading goroutine.
	out output

	noOffset int64 // what tells this client that a produced batch has no offset
	isJava   bool
	names    names
	fetching *fetchCall // reused from one Fetch to the next
	// fetchSession outlives a quiet spell, in which a consumer may just be busy.
	fetchSession fetchSession
	early        broker.EarlyReplier // nil unless the socket can be written without blocking
	fetchShare   int64               // of the budget for wide Fetches

	place    place
	throttle time.Duration // what a quota asks before the next request
}

func newConn(s *Server, socket net.Conn, advertised endpoint) *conn {
	c := &conn{server: s, broker: s.broker, socket: socket, advertised: advertised, noOffset: farNoOffset}
	c.ctx, c.cancel = context.WithCancel(s.stopping)
	stream := streamOf(socket)
	c.in.socket, c.in.reader, c.in.stopping, c.in.onQuiet = socket, stream, c.ctx, c.shed
	c.in.inspector, _ = stream.(inspector)
	c.burst.handOn = c.handOnBurst
	c.in.onShortage = c.burst.handOn
	c.fetchSession.budget = &s.fetchSessions
	c.out.open(socket, stream)
	if c.out.offerer != nil {
		c.early = &earlyReplier{conn: c}
	}
	c.pipeline.open(c)
	return c
}

func (c *conn) serve() {
	c.session = c.broker.Connect(endpointOf(c.socket.RemoteAddr()).host)
	defer c.session.Close()
	defer c.fetchSession.close()

	err := c.logIn()
	for err == nil {
		if err = c.serveRequest(); err == nil {
			c.sitOutThrottle()
		}
	}
	c.answerAll()
	c.pipeline.retire()
	c.abort(err)
}

func (c *conn) serveRequest() error {
	c.answerBurstUnless(sizeBytes + minHeaderBytes)
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if err := c.in.awaitRequest(); err != nil {
		return err
	}
	h, size, err := c.peekFrame()
	if err != nil {
		return err
	}
	// A small request is not counted against the budget, so that heartbeats never queue behind bulk data.
	counted := sizeBytes+size > inputBytes
	if h.key == kmsg.Produce {
		c.answerBurstUnless(sizeBytes + size)
		counted = c.pipeline.awaitRoom() >= fewRequests || counted
	} else {
		c.answerAll()
	}
	r, err := c.readFrame(h, size, counted)
	if err != nil {
		return err
	}
	c.noteServed()
	defer c.noteServed() // again, since the request may be a login
	return c.server.apis[h.key].serve(c, r)
}

// answerAll returns once every request that has been read is answered.
func (c *conn) answerAll() {
	c.answerBurst()
	c.pipeline.drain()
}

// shed lets go of what a quiet connection does not need.
func (c *conn) shed() {
	c.pipeline.drain()
	c.pipeline.retire()
	c.out.pending, c.names, c.fetching = nil, nil, nil
	c.noteQuiet()
}

// abort closes the connection, and logs the cause unless it was closed already. Any goroutine may call it.
func (c *conn) abort(cause error) {
	c.cancel()
	if err := c.socket.Close(); errors.Is(err, net.ErrClosed) || cause == nil {
		return
	}
	level := slog.LevelWarn
	if isOrdinaryEnd(cause) {
		level = slog.LevelDebug
	}
	c.server.logger.Log(context.Background(), level, "closed a connection", "client", c.socket.RemoteAddr().String(), "reason", cause.Error())
}

func isOrdinaryEnd(cause error) bool {
	for _, ordinary := range []error{io.EOF, errIdle, net.ErrClosed, context.Canceled, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(cause, ordinary) {
			return true
		}
	}
	return false
}
