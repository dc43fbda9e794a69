// Package plugins runs policies: the bundled ones natively, and everyone else's as WASM in a sandbox.
package plugins

import (
	"errors"
	"log/slog"

	"weir/core/policy"
	"weir/plugins/bundled"
)

// Options configure a Host.
type Options struct {
	// CacheDir keeps compiled code between runs. Empty means no cache.
	CacheDir string
	Logger   *slog.Logger
}

// Host is a policy.Host.
type Host struct{ options Options }

// NewHost returns a Host.
func NewHost(options Options) *Host { return &Host{options: options} }

// Bundled returns the policies that ship with the broker, by name.
func (h *Host) Bundled() map[string]policy.Module {
	modules := map[string]policy.Module{}
	for name, setup := range bundled.All() {
		modules[name] = nativeModule(name, setup)
	}
	return modules
}

// Compile readies a WASM module, or says what is wrong with it.
func (h *Host) Compile(name string, _ []byte) (policy.Module, error) {
	return nil, refused(name, errors.New("this build runs only the bundled policies"))
}

// Close frees every module.
func (h *Host) Close() {}
