package node

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"

	"weir/protocol/kafka"
)

// httpCapacity keeps HTTP within its share of the descriptors. When that is used up, a new connection displaces the
// one that has waited longest, for a request or for its login to be judged. If all the others are being served, that is itself.
type httpCapacity struct {
	limit int

	mutex   sync.Mutex
	open    map[net.Conn]struct{}
	waiting []net.Conn
}

func newHTTPCapacity(limit int) *httpCapacity {
	return &httpCapacity{limit: limit, open: map[net.Conn]struct{}{}}
}

type connectionKey struct{}

// withConnection is an http.Server's ConnContext.
func withConnection(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, conn)
}

// admit keeps a request's connection from being displaced until it has its answer.
func (h *httpCapacity) admit(r *http.Request) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.stopWaiting(r.Context().Value(connectionKey{}).(net.Conn))
}

func (h *httpCapacity) stopWaiting(conn net.Conn) {
	h.waiting = slices.DeleteFunc(h.waiting, func(other net.Conn) bool { return other == conn })
}

// track is an http.Server's ConnState.
func (h *httpCapacity) track(conn net.Conn, state http.ConnState) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.stopWaiting(conn)
	switch _, open := h.open[conn]; {
	case state == http.StateClosed || state == http.StateHijacked:
		delete(h.open, conn)
	case state == http.StateNew || open:
		h.open[conn], h.waiting = struct{}{}, append(h.waiting, conn)
	}
	if len(h.open) > h.limit {
		oldest := h.waiting[0]
		h.waiting = slices.Delete(h.waiting, 0, 1)
		delete(h.open, oldest)
		kafka.Sever(oldest)
	}
}
