// Package admin is the broker's HTTP interface, and a client for it. Replies are JSON.
package admin

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
)

// route is one operation. What serve returns is the reply.
type route struct {
	pattern string
	serve   func(s *server, session *broker.Session, r *http.Request) (any, error)
}

var routes = []route{
	{"GET /readyz", (*server).ready},
	{"PUT /plugins/{name}", (*server).loadPlugin},
}

type server struct {
	broker *broker.Broker
	logger *slog.Logger
	// uploads holds a token for each module that is in memory.
	uploads chan struct{}
}

// NewHandler serves every route, to requests that no foreign web page can have made.
func NewHandler(b *broker.Broker, logger *slog.Logger) http.Handler {
	s := &server{broker: b, logger: logger, uploads: make(chan struct{}, maxUploads)}
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	return refuseForeign(mux)
}

func (s *server) serve(route route, w http.ResponseWriter, r *http.Request) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	session := s.broker.Connect(host)
	defer session.Close()
	result, err := route.serve(s, session, r)
	if err == nil {
		reply(w, http.StatusOK, result)
		return
	}
	status := statusOf(err)
	if status == http.StatusInternalServerError {
		s.logger.Error("an HTTP request failed", "route", route.pattern, "error", err)
	}
	reply(w, status, failure{err.Error()})
}

// failure is the reply to a request that did not succeed.
type failure struct {
	Message string `json:"error"`
}

// statusError is an error that chooses its own status.
type statusError struct {
	error
	status int
}

func statusOf(err error) int {
	if chosen, ok := errors.AsType[statusError](err); ok {
		return chosen.status
	}
	kind, _ := errors.AsType[*kerr.Error](err)
	switch {
	case kind == nil, kind == kerr.KafkaStorageError, kind == kerr.UnknownServerError:
		return http.StatusInternalServerError
	case kind.Retriable:
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}

func (s *server) ready(*broker.Session, *http.Request) (any, error) {
	select {
	case <-s.broker.Failed():
		return nil, statusError{s.broker.Err(), http.StatusServiceUnavailable}
	default:
		return map[string]bool{"ready": true}, nil
	}
}
