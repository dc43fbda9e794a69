// Package fuel rewrites a WebAssembly module so that every call into it ends.
//
// The rewritten module counts fuel down in a global. Below zero it calls an added import, in which the host gives it
// more or ends the call. It pays one unit at each loop head, one for each stretch of a few dozen instructions, and for
// bulk operations by their length. A caller pays for the start of its callee, so a short function has no charge.
// A second global bounds the depth of calls, and traps below zero. The host sets both before a call.
//
// A runtime's own deadline would leave the guest on every loop turn, at several times the cost.
package fuel

import (
	"context"
	"fmt"

	"github.com/tetratelabs/wazero"
)

// The i64 globals that a rewritten module exports.
const (
	// ExportFuel is the fuel that is left.
	ExportFuel = "weir_fuel"
	// ExportStack is the call stack that is left, in estimated bytes.
	ExportStack = "weir_stack"
)

// The function that a rewritten module imports. It has no parameters or results, and is called when the fuel is
// negative. It must either add fuel or panic.
const (
	ImportModule = "weir_sandbox"
	ImportRefill = "refill"
)

// Limits are built into a rewritten module.
type Limits struct {
	// Fuel and Stack are the first values of the two globals, which the start function runs on.
	Fuel, Stack int64
	// TableElements caps each table.
	TableElements uint32
}

// Meter returns wasm rewritten, without its debugging sections. It refuses a module that is invalid, or that uses
// anything beyond WebAssembly 2.0 without SIMD.
func Meter(wasm []byte, limits Limits) ([]byte, error) {
	original, err := parse(wasm, limits)
	if err != nil {
		return nil, err
	}
	// Only validation shows that the module's own code cannot name the import, globals and local that are added.
	if err := validate(original.encode()); err != nil {
		return nil, fmt.Errorf("it is not valid WebAssembly: %w", err)
	}
	metered, err := original.meter()
	if err != nil {
		return nil, err
	}
	return metered.encode(), nil
}

// validate uses the interpreter, which checks as much as the compiler does in a fraction of the time.
func validate(wasm []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // wazero panics on some malformed modules
			err = fmt.Errorf("%v", cause)
		}
	}()
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = runtime.Close(ctx) }()
	_, err = runtime.CompileModule(ctx, wasm)
	return err
}
