// Package plugins runs policies: the bundled ones natively, and everyone else's as WASM in a sandbox.
//
// A module (module.go) has code in one of two forms, which makes a runner for each set of parameters. For WASM,
// that is a guest (guest.go), which speaks the ABI to a pool of instances of the compiled code.
package plugins

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"weir/core/policy"
	"weir/plugins/bundled"
)

// Options configure a Host.
type Options struct {
	// CacheDir keeps compiled code between runs. Empty means no cache. Only the broker may be able to write to it.
	CacheDir string
	// Logger gets what plugins print. Nil discards it.
	Logger *slog.Logger
	// Clock reads the processor time of the calling thread. Nil means ThreadTime.
	Clock func() time.Duration
}

// Host is a policy.Host. It starts nothing until a module is compiled.
type Host struct {
	options Options
	// compiling admits one module at a time, which bounds the compiler's memory and gives the cache one writer.
	compiling sync.Mutex
	logs      logs

	mutex sync.Mutex
	// open is nil once the host is closed.
	open map[*wasmCode]bool
}

var errClosed = errors.New("was unloaded")

// NewHost returns a Host, which the caller closes.
func NewHost(options Options) *Host {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if options.Clock == nil {
		options.Clock = ThreadTime
	}
	return &Host{options: options, open: map[*wasmCode]bool{}}
}

// Bundled returns the policies that ship with the broker, by name.
func (h *Host) Bundled() map[string]policy.Module {
	modules := map[string]policy.Module{}
	for name, setup := range bundled.All() {
		modules[name] = nativeModule(name, setup)
	}
	return modules
}

// Compile readies a WASM module, or says what is wrong with it. The name labels its errors and log lines.
func (h *Host) Compile(name string, wasm []byte) (policy.Module, error) {
	if len(wasm) > policy.MaxModuleBytes {
		return nil, refused(name, policy.ErrTooLarge)
	}
	code := &wasmCode{host: h, log: h.logs.open(name, wasm, h.options.Logger), pools: map[string]*pool{}}
	if err := code.load(wasm); err != nil {
		code.close()
		return nil, refused(name, err)
	}
	if !h.adopt(code) {
		code.close()
		return nil, refused(name, errClosed)
	}
	return &module{name: name, description: code.description, code: code, log: code.log}, nil
}

func (h *Host) adopt(code *wasmCode) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.open != nil {
		h.open[code] = true
	}
	return h.open != nil
}

func (h *Host) forget(code *wasmCode) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.open, code)
}

// Close frees every module, after the calls that are under way.
func (h *Host) Close() {
	h.mutex.Lock()
	open := h.open
	h.open = nil
	h.mutex.Unlock()
	for code := range open {
		code.close()
	}
}
