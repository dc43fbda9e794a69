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
	return Plugin{Name: v.Name, Hash: v.Hash, Info: v.Info, Topics: v.Topics, Unchanged: v.Unchanged}, err
}
