// Package admin is the broker's HTTP interface, and a client for it. Replies are JSON.
package admin

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"weir/core/access"
	"weir/core/broker"
	"weir/core/fault"
)

// route is one operation. What serve returns is the reply, or an http.HandlerFunc that writes it.
type route struct {
	pattern string
	// right is the chief one that the request needs. One on the cluster is asked for before serve runs. Any other is left
	// to the broker's method, which knows the resource.
	right access.Right
	serve func(s *server, session *broker.Session, r *http.Request) (any, error)
}

var routes = []route{
	{"GET /readyz", access.Public, (*server).ready},
	{"GET /{$}", access.LoggedIn, (*server).consoleFile},
	{"GET /console/{file}", access.LoggedIn, (*server).consoleFile},
	{"GET /defaults", access.DescribeClusterConfigs, (*server).defaults},
	{"PATCH /defaults", access.AlterClusterConfigs, withBody((*server).changeDefaults)},
	{"GET /topics", access.DescribeTopic, (*server).topics},
	{"POST /topics", access.CreateTopic, withBody((*server).createTopic)},
	{"GET /topics/{topic}", access.DescribeTopic, (*server).topic},
	{"PATCH /topics/{topic}", access.AlterTopicConfigs, withBody((*server).changeTopic)},
	{"DELETE /topics/{topic}", access.DeleteTopic, (*server).deleteTopic},
	{"POST /topics/{topic}/plan", access.ReadTopic, withBody((*server).planChange)},
	{"POST /topics/{topic}/locate", access.ReadTopic, withBody((*server).locateKey)},
	{"POST /topics/{topic}/records", access.ReadTopic, withBody((*server).browse)},
	{"POST /backup", access.AlterCluster, (*server).backup},
	{"POST /topics/{topic}/advise", access.ReadTopic, withBody((*server).adviseTopic)},
	{"GET /metrics", access.DescribeCluster, (*server).metrics},
	{"GET /groups", access.DescribeGroup, (*server).groups},
	{"GET /group", access.DescribeGroup, (*server).group},
	{"DELETE /group", access.DeleteGroup, (*server).deleteGroup},
	{"POST /group/reset", access.ReadGroup, withBody((*server).resetGroup)},
	{"POST /group/explain", access.DescribeGroup, withBody((*server).explainGroup)},
	{"GET /handoffs", access.DescribeTopic, (*server).handoffs},
	{"GET /topics/{topic}/handoffs", access.DescribeTopic, (*server).handoffs},
	{"POST /topics/{topic}/release", access.ReadGroup, (*server).releaseHandoff},
	{"GET /users", access.DescribeCluster, (*server).users},
	{"POST /users", access.AlterCluster, withBody((*server).setUser)},
	{"DELETE /users", access.AlterCluster, (*server).removeUser},
	{"GET /acls", access.DescribeCluster, (*server).acls},
	{"POST /acls", access.AlterCluster, withBody((*server).addACLs)},
	{"DELETE /acls", access.AlterCluster, withBody((*server).removeACLs)},
	{"PUT /plugins/{name}", access.AlterCluster, (*server).loadPlugin},
	{"GET /plugins", access.DescribeCluster, (*server).listPlugins},
	{"GET /plugins/{name}/log", access.AlterCluster, (*server).pluginLog},
	{"POST /plugins/{name}/rollback", access.AlterCluster, (*server).rollBackPlugin},
	{"DELETE /plugins/{name}", access.AlterCluster, (*server).removePlugin},
	{"GET /topics/{name}/flush", access.DescribeTopic, (*server).flushState},
}

type server struct {
	broker *broker.Broker
	logger *slog.Logger
	// uploads holds a token for each module that is in memory.
	uploads  chan struct{}
	admitted func(*http.Request)
}

// NewHandler serves every route, to requests that no foreign web page can have made. It calls admitted once a
// request has logged in, or needs no login.
func NewHandler(b *broker.Broker, allowed Names, admitted func(*http.Request), logger *slog.Logger) http.Handler {
	s := &server{broker: b, logger: logger, uploads: make(chan struct{}, maxUploads), admitted: admitted}
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	return dropUnreadBodies(refuseForeign(allowed, mux))
}

// dropUnreadBodies keeps a client that announces a body, and never sends it, from holding its connection. The server
// would otherwise wait for the rest of a body that the handler had no use for.
func dropUnreadBodies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second)) // fails only if the client has gone
		}
	})
}

func (s *server) serve(route route, w http.ResponseWriter, r *http.Request) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	session := s.broker.Connect(host)
	defer session.Close()
	result, err := s.serveIfAllowed(route, session, r)
	if stream, ok := result.(http.HandlerFunc); ok {
		stream(w, r)
		return
	}
	if err == nil {
		reply(w, http.StatusOK, result)
		return
	}
	status := statusOf(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Weir", charset="UTF-8"`)
	}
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
		return nil, statusError{errors.New("the broker has stopped writing: its log says why"), http.StatusServiceUnavailable}
	default:
		return map[string]bool{"ready": true}, nil
	}
}
