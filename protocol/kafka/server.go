// Package kafka serves the Kafka protocol over stream connections.
//
// A connection has one goroutine that reads and handles its requests in order. Only Produce replies may be put off
// (burst.go) or left to a second one (pipeline.go). apis.go lists what is served, and each API has a file named after
// its key.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"weir/core/broker"
)

// nodeID is this broker's id, and so the leader, controller and coordinator of everything.
const nodeID = 1

// acceptPause is the wait after a failed accept, most often for want of descriptors.
const acceptPause = 250 * time.Millisecond

// Server answers Kafka clients on behalf of one broker.
type Server struct {
	broker          *broker.Broker
	logger          *slog.Logger
	apis            apiIndex
	buffers         *bufferPool
	maxRequestBytes int
	fetchSessions   sessionBudget
	elements        elementBudgets
	laggardsDropped atomic.Int64 // when that was last done, since started

	stopping context.Context // ends when Shutdown begins
	stop     context.CancelFunc

	mutex      sync.Mutex // orders new connections against Shutdown
	conns      map[*conn]struct{}
	expendable expendable
	serving    sync.WaitGroup
}

// ListenerOptions are the settings of one listener.
type ListenerOptions struct {
	// Advertise is the HOST:PORT that clients are told to use. If empty, it is the address that their connection arrived on.
	Advertise string
	// SASL has every client log in with a password. On a TLS listener, a verified certificate names its client too.
	SASL bool
}

// NewServer returns a server that has no listeners yet.
func NewServer(b *broker.Broker, logger *slog.Logger) *Server {
	s := &Server{
		broker:          b,
		logger:          logger,
		apis:            indexAPIs(),
		maxRequestBytes: b.Limits().MaxRequestBytes,
		conns:           map[*conn]struct{}{},
	}
	s.buffers = newBufferPool(s.dropLaggards)
	s.elements.fetches, s.elements.others = semaphore.NewWeighted(sharedElements), semaphore.NewWeighted(sharedElements)
	s.elements.waitingFetches = semaphore.NewWeighted(waitingFetchBytes)
	s.stopping, s.stop = context.WithCancel(context.Background())
	return s
}

// Serve accepts connections until Shutdown, and then returns nil. It closes the listener.
func (s *Server) Serve(listener net.Listener, options ListenerOptions) error {
	closeListener := func() { _ = listener.Close() }
	defer closeListener()
	defer context.AfterFunc(s.stopping, closeListener)()

	advertised := options.Advertise
	if advertised == "" {
		advertised = listener.Addr().String()
	}
	fixed, err := parseEndpoint(advertised)
	if err != nil {
		return fmt.Errorf("cannot advertise %q, which must be HOST:PORT: %w", advertised, err)
	}
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil && options.Advertise == "":
			s.admit(socket, endpointOf(socket.LocalAddr()), options.SASL)
		case err == nil:
			s.admit(socket, fixed, options.SASL)
		case s.stopping.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

func (s *Server) admit(socket net.Conn, advertised endpoint, needsSASL bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stopping.Err() != nil || !s.makeRoom() {
		_ = socket.Close()
		return
	}
	c := newConn(s, socket, advertised)
	if needsSASL {
		c.login = new(login)
	}
	s.conns[c] = struct{}{}
	c.moveTo(&s.expendable.strangers)
	s.serving.Go(func() {
		c.serve()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.conns, c)
		c.moveTo(nil)
	})
}

// Shutdown stops accepting, ends long polls and joins, and answers the requests in flight.
// If ctx ends first, it cuts the connections and returns ctx's error. Either way the broker is no longer in use afterwards.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stop()
	s.eachConn(func(c *conn) { c.in.interrupt() })
	cancelCut := context.AfterFunc(ctx, func() {
		s.eachConn(func(c *conn) { c.abort(nil) })
	})
	s.serving.Wait()
	if !cancelCut() {
		return ctx.Err()
	}
	return nil
}

func (s *Server) eachConn(do func(*conn)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for c := range s.conns {
		do(c)
	}
}

// endpoint is an address as the protocol spells it.
type endpoint struct {
	host string
	port int32
}

func parseEndpoint(address string) (endpoint, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return endpoint{}, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return endpoint{host: host, port: int32(number)}, err
}

// endpointOf cannot fail: Serve has seen that the listener's addresses have a host and a port.
func endpointOf(address net.Addr) endpoint {
	found, _ := parseEndpoint(address.String())
	return found
}
