package admin

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"weir/core/broker"
	"weir/core/policy"
)

const (
	// MaxUploadBytes bounds the body of a request. It is the plugin host's limit on a module.
	MaxUploadBytes = 16 << 20
	// maxUploads bounds the modules that are in memory at once. Further uploads wait.
	maxUploads = 8
)

var errTooLarge = statusError{
	fmt.Errorf("the module is larger than the limit of %d MiB", MaxUploadBytes>>20), http.StatusRequestEntityTooLarge,
}

// Plugin is one version of a plugin.
type Plugin struct {
	Name string      `json:"name"`
	Hash string      `json:"hash"`
	Info policy.Info `json:"info"`
	// Topics are those that use it.
	Topics []string `json:"topics,omitempty"`
	// Unchanged is set if this version was already the current one.
	Unchanged bool `json:"unchanged,omitempty"`
}

func (s *server) loadPlugin(session *broker.Session, r *http.Request) (any, error) {
	if r.ContentLength > MaxUploadBytes {
		return nil, errTooLarge
	}
	select {
	case s.uploads <- struct{}{}:
		defer func() { <-s.uploads }()
	case <-r.Context().Done():
		return nil, statusError{errors.New("too many uploads are under way"), http.StatusServiceUnavailable}
	}
	wasm, err := io.ReadAll(io.LimitReader(r.Body, MaxUploadBytes+1))
	if err != nil {
		return nil, statusError{fmt.Errorf("reading the module: %w", err), http.StatusBadRequest}
	}
	if len(wasm) > MaxUploadBytes {
		return nil, errTooLarge
	}
	v, err := s.broker.LoadPlugin(r.Context(), session, r.PathValue("name"), wasm)
	return Plugin(v), err
}

func (s *server) listPlugins(session *broker.Session, _ *http.Request) (any, error) {
	return s.broker.Plugins(session), nil
}

func (s *server) pluginLog(session *broker.Session, r *http.Request) (any, error) {
	return s.broker.PluginLog(session, r.PathValue("name"))
}

func (s *server) rollBackPlugin(session *broker.Session, r *http.Request) (any, error) {
	v, err := s.broker.RollBackPlugin(r.Context(), session, r.PathValue("name"), r.URL.Query().Get("hash"))
	return Plugin(v), err
}

// Removal names the versions of a plugin that were deleted.
type Removal struct {
	Name   string   `json:"name"`
	Hashes []string `json:"hashes"`
}

func (s *server) removePlugin(session *broker.Session, r *http.Request) (any, error) {
	hashes, err := s.broker.RemovePlugin(session, r.PathValue("name"), r.URL.Query().Get("hash"))
	return Removal{Name: r.PathValue("name"), Hashes: hashes}, err
}

func (s *server) flushState(session *broker.Session, r *http.Request) (any, error) {
	return s.broker.FlushState(session, r.PathValue("name"))
}
