package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"weir/core/broker"
	"weir/core/policy"
)

// maxUploads bounds the modules that are in memory at once. Further uploads wait.
const maxUploads = 8

var errTooLarge = statusError{policy.ErrTooLarge, http.StatusRequestEntityTooLarge}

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
	if r.ContentLength > policy.MaxModuleBytes {
		// A client that is cut off while it sends sees a reset, and not the reason.
		_, _ = io.CopyN(io.Discard, r.Body, 4*policy.MaxModuleBytes)
		return nil, errTooLarge
	}
	select {
	case s.uploads <- struct{}{}:
		defer func() { <-s.uploads }()
	case <-r.Context().Done():
		return nil, statusError{errors.New("too many uploads are under way"), http.StatusServiceUnavailable}
	}
	wasm, err := io.ReadAll(io.LimitReader(r.Body, policy.MaxModuleBytes+1))
	if err != nil {
		return nil, statusError{fmt.Errorf("reading the module: %w", err), http.StatusBadRequest}
	}
	if len(wasm) > policy.MaxModuleBytes {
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

// askPlugin is ask for a path below /plugins/NAME. Checking the name keeps it from leading to any other path.
func askPlugin[Reply any](ctx context.Context, c Client, method, name, below string, wasm []byte) (reply Reply, err error) {
	if err := broker.CheckPluginName(name); err != nil {
		return reply, err
	}
	err = c.call(ctx, method, "/plugins/"+name+below, wasm, &reply)
	return reply, err
}

// LoadPlugin makes wasm the current version of the named plugin. It returns once the topics that use it have switched.
func (c Client) LoadPlugin(ctx context.Context, name string, wasm []byte) (Plugin, error) {
	return askPlugin[Plugin](ctx, c, http.MethodPut, name, "", wasm)
}

// Plugins lists the bundled policies, and every stored version of every plugin.
func (c Client) Plugins(ctx context.Context) ([]broker.PluginListing, error) {
	return ask[[]broker.PluginListing](ctx, c, http.MethodGet, "/plugins", nil)
}

// PluginLog returns the lines of a plugin that the broker still has.
func (c Client) PluginLog(ctx context.Context, name string) ([]policy.LogLine, error) {
	return askPlugin[[]policy.LogLine](ctx, c, http.MethodGet, name, "/log", nil)
}

// RollBackPlugin makes the version whose hash starts with prefix current, or the one before if that is empty.
func (c Client) RollBackPlugin(ctx context.Context, name, prefix string) (Plugin, error) {
	return askPlugin[Plugin](ctx, c, http.MethodPost, name, "/rollback?hash="+url.QueryEscape(prefix), nil)
}

// RemovePlugin deletes the version whose hash starts with prefix, or the whole plugin if that is empty.
func (c Client) RemovePlugin(ctx context.Context, name, prefix string) (Removal, error) {
	return askPlugin[Removal](ctx, c, http.MethodDelete, name, "?hash="+url.QueryEscape(prefix), nil)
}
