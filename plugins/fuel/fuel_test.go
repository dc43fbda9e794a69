package fuel

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

const plenty = 1 << 40

func limitsWith(fuel int64) Limits { return Limits{Fuel: fuel, Stack: 1 << 16, TableElements: 100} }

func mustMeter(t *testing.T, wasm []byte, fuel int64) []byte {
	t.Helper()
	metered, err := Meter(wasm, limitsWith(fuel))
	if err != nil {
		t.Fatal(err)
	}
	return metered
}

// provideRefill hands out the reserve in small slices, and then ends the call.
func provideRefill(t *testing.T, runtime wazero.Runtime, reserve int64) {
	t.Helper()
	refill := func(_ context.Context, guest api.Module) {
		fuel := guest.ExportedGlobal(ExportFuel).(api.MutableGlobal)
		debt := -int64(fuel.Get())
		if debt > reserve {
			panic("no fuel")
		}
		more := min(debt+3, reserve)
		reserve -= more
		fuel.Set(uint64(more - debt))
	}
	_, err := runtime.NewHostModuleBuilder(ImportModule).NewFunctionBuilder().WithFunc(refill).Export(ImportRefill).Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
}

// outcome is what a module of assemble did.
type outcome struct {
	result      uint32
	memory      []byte
	trap        error
	fuel, stack int64
}

// run uses the compiler, as the broker does.
func run(t *testing.T, wasm []byte) outcome {
	t.Helper()
	return runWithReserve(t, wasm, 0)
}

func runWithReserve(t *testing.T, wasm []byte, reserve int64) (o outcome) {
	t.Helper()
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	provideRefill(t, runtime, reserve)
	instance, err := runtime.Instantiate(t.Context(), wasm)
	if err != nil {
		t.Fatal(err)
	}
	results, trap := instance.ExportedFunction("run").Call(t.Context(), 12345)
	if o.trap = trap; trap == nil {
		o.result = uint32(results[0])
	}
	memory, _ := instance.Memory().Read(0, instance.Memory().Size())
	o.memory = slices.Clone(memory)
	if fuel := instance.ExportedGlobal(ExportFuel); fuel != nil {
		o.fuel, o.stack = int64(fuel.Get()), int64(instance.ExportedGlobal(ExportStack).Get())
	}
	return o
}

func TestRandomProgramsComputeTheSameOnExactlyTheirFuel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		wasm := randomProgram(seed)
		original, used := run(t, wasm), plenty-run(t, mustMeter(t, wasm, plenty)).fuel
		exact := runWithReserve(t, mustMeter(t, wasm, 0), used)
		if original.trap != nil || exact.trap != nil || exact.result != original.result || !bytes.Equal(exact.memory, original.memory) {
			t.Fatalf("seed %d: got %d, %v and want %d, %v, or the memories differ", seed, exact.result, exact.trap, original.result, original.trap)
		}
		if short := run(t, mustMeter(t, wasm, used-1)); short.trap == nil && used > 0 || short.fuel >= 0 {
			t.Fatalf("seed %d: one unit short of %d, it left %d and gave %v", seed, used, short.fuel, short.trap)
		}
	}
}

// countTurn adds one to the i32 at address 0.
var countTurn = []byte{opI32Const, 0, opI32Const, 0, opI32Load, 0, 0, opI32Const, 1, opI32Add, opI32Store, 0, 0}

func TestEveryWayToRepeatStops(t *testing.T) {
	loop := func(code ...byte) []byte {
		return slices.Concat([]byte{opLoop, emptyBlock}, countTurn, code, []byte{opEnd, opI32Const, 0})
	}
	const fuel = 10_000
	divide := []byte{opLocalGet, 0, opI32Const, 3, opI32DivU, opDrop}
	// Each block does a little work and then jumps over some more, so a charge that is placed by counting may be skipped.
	skipping := slices.Concat([]byte{opBlock, emptyBlock}, divide, []byte{opLocalGet, 0, opBrIf, 0}, bytes.Repeat(divide, 3), []byte{opEnd})
	for name, c := range map[string]struct {
		code     []byte
		maxTurns int
	}{
		"br":            {loop(opBr, 0), fuel},
		"br_if":         {loop(opI32Const, 1, opBrIf, 0), fuel},
		"br_table":      {loop(opI32Const, 0, opBrTable, 1, 0, 0), fuel},
		"call":          {append(slices.Clone(countTurn), opI32Const, 0, opCall, 0), 1 << 16 / 64},
		"call_indirect": {append(slices.Clone(countTurn), opI32Const, 0, opI32Const, 0, opCallIndirect, 0, 0), 1 << 16 / 64},
		"long body":     {loop(append(bytes.Repeat(divide, 400), opBr, 0)...), fuel / 100},
		"skipped work":  {loop(append(bytes.Repeat(skipping, 400), opBr, 0)...), fuel / 100},
		"memory.fill":   {loop(opI32Const, 8, opI32Const, 0, opI32Const, 0x80, 0x20, opPrefix, opMemoryFill, 0, opBr, 0), 1 + fuel/256},
		"memory.copy":   {loop(opI32Const, 8, opI32Const, 9, opI32Const, 0x80, 0x20, opPrefix, opMemoryCopy, 0, 0, opBr, 0), 1 + fuel/256},
		"memory.grow":   {loop(opI32Const, 0, opMemoryGrow, 0, opDrop, opBr, 0), 1 + fuel/32},
		"table.grow":    {loop(opRefNull, 0x70, opI32Const, 50, opPrefix, opTableGrow, 0, opDrop, opBr, 0), 1 + fuel/50},
	} {
		got := run(t, mustMeter(t, assemble(c.code), fuel))
		turns := int(got.memory[0]) | int(got.memory[1])<<8 | int(got.memory[2])<<16
		if got.trap == nil || min(got.fuel, got.stack) >= 0 || turns == 0 || turns > c.maxTurns {
			t.Errorf("%s: after %d turns, with %d fuel and %d stack: %v", name, turns, got.fuel, got.stack, got.trap)
		}
	}
}

func TestUnknownInstructionsAreRefused(t *testing.T) {
	// The opcodes of WebAssembly 2.0 without SIMD, from its specification's index.
	known := [][2]int{{0x00, 0x05}, {0x0b, 0x11}, {0x1a, 0x1c}, {0x20, 0x26}, {0x28, 0xc4}, {0xd0, 0xd2}, {0xfc, 0xfc}}
	check := func(name string, isKnown bool, code ...byte) {
		_, err := Meter(assemble(append(code, make([]byte, 12)...)), limitsWith(1))
		if refused := strings.Contains(fmt.Sprint(err), "uses the instruction "+name+","); refused == isKnown {
			t.Errorf("%s: %v", name, err)
		}
	}
	for op := range 256 {
		check(fmt.Sprintf("0x%02x", op), slices.ContainsFunc(known, func(r [2]int) bool { return op >= r[0] && op <= r[1] }), byte(op))
	}
	for op := range 128 {
		check(fmt.Sprint("0xfc ", op), op <= 17, opPrefix, byte(op))
	}
}

func TestCodeCannotReachTheCounters(t *testing.T) {
	for name, code := range map[string][]byte{
		"the fuel":        {opI64Const, 1, opGlobalSet, 1, opI32Const, 0},
		"the stack":       {opI64Const, 1, opGlobalSet, 2, opI32Const, 0},
		"the refill":      {opCall, 1, opI32Const, 0},
		"the added local": {opI64Const, 1, opLocalSet, programLocals, opI32Const, 0},
	} {
		if _, err := Meter(assemble(code), limitsWith(1)); !strings.Contains(fmt.Sprint(err), "not valid WebAssembly") {
			t.Errorf("setting %s: %v", name, err)
		}
	}
}

func TestRecursionPaysFuel(t *testing.T) {
	for _, code := range [][]byte{{opI32Const, 0, opCall, 0}, {opI32Const, 0, opI32Const, 0, opCallIndirect, 0, 0}} {
		if got := run(t, mustMeter(t, assemble(code), 100)); got.fuel >= 0 || got.stack < 0 {
			t.Errorf("%x left %d fuel and %d stack: %v", code, got.fuel, got.stack, got.trap)
		}
	}
}

func TestEveryMentionOfAFunctionIsRenumbered(t *testing.T) {
	const funcref = 0x70
	callSlot := func(slot byte) []byte { return []byte{opI32Const, slot, opCallIndirect, 0, 0} }
	setSlot := func(value ...byte) []byte { return slices.Concat([]byte{opI32Const, 0}, value, []byte{opTableSet, 0}) }
	// The start function stores 5. Function 1 adds one, and is reached by an element, an instruction and a global.
	first := slices.Concat([]byte{opI32Const, 0, opI32Load, 0, 0}, callSlot(1),
		setSlot(opRefFunc, 1), callSlot(0), setSlot(opGlobalGet, 0), callSlot(0))
	m, err := parse(assemble(first, []byte{opLocalGet, 0, opI32Const, 1, opI32Add},
		[]byte{opI32Const, 0, opI32Const, 5, opI32Store, 0, 0}), limitsWith(0))
	if err != nil {
		t.Fatal(err)
	}
	m.sections[sectionType] = extend(m.sections[sectionType], 1, []byte{typeFunction, 0, 0})
	m.sections[sectionFunction], m.sections[sectionStart] = []byte{3, 0, 0, 1}, []byte{2}
	m.sections[sectionGlobal] = []byte{1, funcref, 1, opRefFunc, 1, opEnd}
	m.sections[sectionElement] = []byte{1, 4, opI32Const, 1, opEnd, 1, opRefFunc, 1, opEnd}
	m.names = []byte("\x01\x00\x05first")
	if got := run(t, mustMeter(t, m.encode(), plenty)); got.trap != nil || got.result != 8 {
		t.Errorf("got %d, %v", got.result, got.trap)
	}
	if got := run(t, mustMeter(t, m.encode(), 0)); !strings.Contains(fmt.Sprint(got.trap), ".first(") {
		t.Errorf("the stack does not name the function: %v", got.trap)
	}
}

// FuzzMeter checks that whatever is accepted comes out valid, and that its calls end: a hang fails the run.
func FuzzMeter(f *testing.F) {
	f.Add(assemble([]byte{opLoop, emptyBlock, opLocalGet, 0, opCall, 0, opBrIf, 0, opEnd, opI32Const, 0}))
	f.Add(assemble([]byte{opLoop, typeI32, opI32Const, 0, opI32Const, 0, opI32Const, 9, opPrefix, opMemoryFill, 0, opBr, 0, opEnd}))
	for seed := range uint64(8) {
		f.Add(randomProgram(seed))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		metered, err := Meter(wasm, limitsWith(10_000))
		if err != nil {
			return
		}
		if err := validate(metered); err != nil {
			t.Fatalf("a valid module was rewritten into an invalid one: %v", err)
		}
		ctx := context.Background()
		runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(16))
		defer runtime.Close(ctx)
		provideRefill(t, runtime, 0)
		instance, err := runtime.Instantiate(ctx, metered)
		if err != nil || instance.IsClosed() {
			return // it imports something, is too large, or traps as it starts
		}
		for name, definition := range instance.ExportedFunctionDefinitions() {
			fuel := instance.ExportedGlobal(ExportFuel).(api.MutableGlobal)
			fuel.Set(10_000)
			_, trap := instance.ExportedFunction(name).Call(ctx, make([]uint64, len(definition.ParamTypes()))...)
			if left := int64(fuel.Get()); trap == nil && (left < 0 || left > 10_000) {
				t.Fatalf("%s returned with %d of 10000 units of fuel", name, left)
			}
		}
	})
}
