package languages

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"weir/core/policy"
	"weir/plugins/fuel"
	"weir/sdk"
	"weir/sdk/abi"
	"weir/tests/harness"
)

// TestMeteredModulesComputeTheSame runs each compiler's output before and after it is rewritten. Not only the replies
// must be equal, but all of memory, with the heap and the state of Go's garbage collector.
func TestMeteredModulesComputeTheSame(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		wasm := buildProbe(t, policy.KindPartitioner, language)
		const plenty = 1 << 40
		rewritten, err := fuel.Meter(wasm, fuel.Limits{Fuel: plenty, Stack: plenty, TableElements: 100_000})
		harness.Must(t, err)
		original, metered := startBare(t, wasm), startBare(t, rewritten)
		both := func(operation abi.Operation, request abi.Writer) abi.Reader {
			reply := ask(t, original, operation, request)
			if got := ask(t, metered, operation, request); !bytes.Equal(got, reply) {
				t.Fatalf("operation %d: the reply is %x, not %x", operation, got, reply)
			}
			return abi.NewReader(reply)
		}
		var defaults abi.Writer
		description := both(abi.Describe, nil)
		for _, param := range description.Description().Params {
			defaults.Value(param.Default)
		}
		both(abi.Configure, defaults)
		random := rand.New(rand.NewPCG(3, 3))
		for range 20 {
			record := randomRecord(random)
			if reply := both(abi.Keys, keysRequest(record)); !sameBytes(reply.Bytes(), probeKey(record, "tenant")) {
				t.Fatalf("%q has the wrong key", record)
			}
			both(abi.Place, placeRequest(random))
		}
		if !bytes.Equal(allMemory(original), allMemory(metered)) {
			t.Error("the memories differ")
		}
		if metered.ExportedGlobal(fuel.ExportFuel).Get() >= plenty {
			t.Error("no fuel was used")
		}
	})
}

// startBare runs a module outside Weir's host, on wazero's own fixed clock and random numbers.
func startBare(t *testing.T, wasm []byte) api.Module {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { runtime.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	imports := runtime.NewHostModuleBuilder(abi.ImportModule)
	for _, name := range []string{"log", "fail"} {
		imports.NewFunctionBuilder().WithFunc(func(_, _ uint32) { t.Error("the probe called", name) }).Export(name)
	}
	_, err := imports.Instantiate(ctx)
	harness.Must(t, err)
	_, err = runtime.NewHostModuleBuilder(fuel.ImportModule).NewFunctionBuilder().
		WithFunc(func() { t.Error("the probe ran out of fuel") }).Export(fuel.ImportRefill).Instantiate(ctx)
	harness.Must(t, err)
	module, err := runtime.InstantiateWithConfig(ctx, wasm, wazero.NewModuleConfig().WithStartFunctions("_initialize"))
	harness.Must(t, err)
	return module
}

// ask takes a new, large room for each request, so that the module's allocator has work to do.
func ask(t *testing.T, module api.Module, operation abi.Operation, request []byte) []byte {
	room, err := module.ExportedFunction(abi.ExportBuffer).Call(t.Context(), uint64(len(request)+200_000))
	harness.Must(t, err)
	module.Memory().Write(uint32(room[0]), request)
	result, err := module.ExportedFunction(abi.ExportCall).Call(t.Context(), uint64(operation), uint64(len(request)))
	harness.Must(t, err)
	reply, _ := module.Memory().Read(uint32(result[0]>>32), uint32(result[0]))
	return slices.Clone(reply)
}

func allMemory(module api.Module) []byte {
	memory, _ := module.Memory().Read(0, module.Memory().Size())
	return memory
}

func keysRequest(record sdk.Record) (request abi.Writer) {
	request.Int32(1)
	request.Bytes(record.Key)
	request.Bytes(record.Value)
	request.Bytes(record.Headers)
	return request
}

func placeRequest(random *rand.Rand) (request abi.Writer) {
	const count = 20
	request.Int32(1 + random.Int32N(1000))
	request.Int32(1)
	request.Int32(count)
	for range count {
		request.Int32(sdk.NoHome)
	}
	for length := range int32(count) {
		request.Int32(length)
	}
	return append(request, randomBytes(random, count*(count-1)/2)...)
}
