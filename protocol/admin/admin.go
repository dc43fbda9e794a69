// Package admin is the broker's HTTP interface, and a client for it. Replies are JSON.
package admin

import (
	"encoding/json"
	"log/slog"
	"net"
	"net/http"

	"weir/core/broker"
	"weir/core/fault"
)

// route is one operation. What serve returns is the reply, or an http.HandlerFunc that writes it.
type route struct {
	pattern string
	serve   func(s *server, session *broker.Session, r *http.Request) (any, error)
}

var routes = []route{
	{"GET /readyz", (*server).ready},
	{"GET /defaults", (*server).defaults},
	{"PATCH /defaults", withBody((*server).changeDefaults)},
	{"GET /topics", (*server).topics},
	{"POST /topics", withBody((*server).createTopic)},
	{"GET /topics/{topic}", (*server).topic},
	{"PATCH /topics/{topic}", withBody((*server).changeTopic)},
	{"DELETE /topics/{topic}", (*server).deleteTopic},
	{"POST /topics/{topic}/plan", withBody((*server).planChange)},
	{"POST /topics/{topic}/locate", withBody((*server).locateKey)},
	{"POST /backup", (*server).backup},
	{"GET /handoffs", (*server).handoffs},
	{"GET /topics/{topic}/handoffs", (*server).handoffs},
	{"POST /topics/{topic}/release", (*server).releaseHandoff},
	{"PUT /plugins/{name}", (*server).loadPlugin},
	{"GET /plugins", (*server).listPlugins},
	{"GET /plugins/{name}/log", (*server).pluginLog},
	{"POST /plugins/{name}/rollback", (*server).rollBackPlugin},
	{"DELETE /plugins/{name}", (*server).removePlugin},
	{"GET /topics/{name}/flush", (*server).flushState},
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
	if stream, ok := result.(http.HandlerFunc); ok {
		stream(w, r)
		return
	}
	if err == nil {
		reply(w, http.StatusOK, result)
		return
	}
	status := statusOf(err)
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		s.logger.Error("an HTTP request failed", "route", route.pattern, "error", err)
	}
	reply(w, status, failure{Message: err.Error(), Code: fault.Code(err)})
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
