package plugins

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"weir/plugins/fuel"
	"weir/sdk/abi"
)

// maxCachedModules bounds the cache of compiled code, in which a Go plugin takes some 10 MB.
const maxCachedModules = 32

// compiled is a module as machine code. Each has a runtime of its own, so that closing it frees everything.
type compiled struct {
	cache   wazero.CompilationCache
	runtime wazero.Runtime
	module  wazero.CompiledModule
}

func (h *Host) compile(wasm []byte) (*compiled, error) {
	h.compiling.Lock()
	defer h.compiling.Unlock()
	metered, err := fuel.Meter(wasm, fuel.Limits{Stack: maxStackBytes, TableElements: maxTableElements})
	if err != nil {
		return nil, err
	}
	if h.options.CacheDir == "" {
		return compileWith(wazero.NewCompilationCache(), metered)
	}
	hash := sha256.Sum256(metered)
	dir := filepath.Join(h.options.CacheDir, hex.EncodeToString(hash[:]))
	c, err := compileCached(dir, metered)
	if err != nil {
		// A damaged cache or a full disk must not keep a plugin from running.
		_ = os.RemoveAll(dir)
		return compileWith(wazero.NewCompilationCache(), metered)
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now())
	pruneCache(h.options.CacheDir)
	return c, nil
}

func compileCached(dir string, metered []byte) (*compiled, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	return compileWith(cache, metered)
}

func compileWith(cache wazero.CompilationCache, metered []byte) (c *compiled, err error) {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache))
	c = &compiled{cache: cache, runtime: runtime}
	defer func() {
		if cause := recover(); cause != nil { // a fault in the compiler must not end the broker
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			c.close()
			c, err = nil, fmt.Errorf("it cannot be compiled: %w", err)
		}
	}()
	c.module, err = runtime.CompileModule(ctx, metered)
	return c, err
}

func (c *compiled) close() {
	ctx := context.Background()
	if c.module != nil {
		_ = c.module.Close(ctx)
	}
	_ = c.runtime.Close(ctx)
	_ = c.cache.Close(ctx)
}

// pruneCache removes the entries that were used longest ago. What it cannot remove waits for the next time.
func pruneCache(dir string) {
	entries, _ := os.ReadDir(dir)
	var cached []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && len(entry.Name()) == 2*sha256.Size {
			cached = append(cached, info)
		}
	}
	slices.SortFunc(cached, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range cached[min(len(cached), maxCachedModules):] {
		_ = os.RemoveAll(filepath.Join(dir, old.Name()))
	}
}

// signature writes a function's type as in "ii:I", where i is an i32 and I an i64.
func signature(function api.FunctionDefinition) string {
	letters := map[api.ValueType]string{api.ValueTypeI32: "i", api.ValueTypeI64: "I"}
	spell := func(types []api.ValueType) (spelled string) {
		for _, kind := range types {
			spelled += cmp.Or(letters[kind], "?")
		}
		return spelled
	}
	return spell(function.ParamTypes()) + ":" + spell(function.ResultTypes())
}

func (c *compiled) checkExports() error {
	functions := c.module.ExportedFunctions()
	for _, export := range [][2]string{{abi.ExportCall, "ii:I"}, {abi.ExportBuffer, "i:i"}} {
		function, present := functions[export[0]]
		if !present {
			return fmt.Errorf("it does not export %s, so it is not a plugin for version 1 of the ABI: "+
				"build it with the SDK that `weir plugin new` writes", export[0])
		}
		if signature(function) != export[1] {
			return fmt.Errorf("its export %s has the wrong parameters or result", export[0])
		}
	}
	if initialize, present := functions[exportInitialize]; present && signature(initialize) != ":" {
		return fmt.Errorf("its export %s has the wrong parameters or result", exportInitialize)
	} else if !present && functions["_start"] != nil {
		return errors.New("it was built as a program: use `weir plugin build`, or in Go, -buildmode=c-shared")
	}
	memory, present := c.module.ExportedMemories()["memory"]
	if !present {
		return errors.New(`it does not export its memory as "memory"`)
	}
	if size := int64(memory.Min()) * pageBytes; size > maxMemoryBytes {
		return fmt.Errorf("it starts with %d KiB of memory, and the limit is %d MiB", size>>10, maxMemoryBytes>>20)
	}
	return nil
}
