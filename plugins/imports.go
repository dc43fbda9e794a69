package plugins

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"weir/plugins/fuel"
	"weir/sdk/abi"
)

const wasi = "wasi_snapshot_preview1"

// WASI's error numbers.
const (
	success = 0
	badFile = 8
)

// frozenNanos is what every clock shows. Go's runtime does not start if it is zero.
const frozenNanos = 1_000_000_000

// hostFunction is something that a guest may import. It ends the guest's call by panicking.
type hostFunction struct {
	signature string
	// run is nil for an import that is free, and only refills.
	run func(c hostCall, args []uint64) (errno uint64)
}

// allowedImports has the ABI's own imports, and stubs for what Go's runtime and its package os link. None reaches
// outside the instance, other than to the log.
var allowedImports = map[[2]string]hostFunction{
	// Every call of an import settles the guest's debt, so this one has nothing more to do.
	{fuel.ImportModule, fuel.ImportRefill}: {signature: ":"},

	{abi.ImportModule, "log"}:  {"ii:", hostCall.log},
	{abi.ImportModule, "fail"}: {"ii:", hostCall.fail},

	{wasi, "args_get"}:          {"ii:i", always(success)},
	{wasi, "args_sizes_get"}:    {"ii:i", hostCall.noStrings},
	{wasi, "environ_get"}:       {"ii:i", always(success)},
	{wasi, "environ_sizes_get"}: {"ii:i", hostCall.noStrings},
	{wasi, "clock_time_get"}:    {"iIi:i", hostCall.clock},
	{wasi, "random_get"}:        {"ii:i", hostCall.random},
	{wasi, "poll_oneoff"}:       {"iiii:i", hostCall.poll},
	{wasi, "sched_yield"}:       {":i", always(success)},
	{wasi, "proc_exit"}:         {"i:", hostCall.exit},
	{wasi, "fd_write"}:          {"iiii:i", hostCall.write},

	{wasi, "fd_close"}:            {"i:i", always(badFile)},
	{wasi, "fd_read"}:             {"iiii:i", always(badFile)},
	{wasi, "fd_seek"}:             {"iIii:i", always(badFile)},
	{wasi, "fd_fdstat_get"}:       {"ii:i", always(badFile)},
	{wasi, "fd_fdstat_set_flags"}: {"ii:i", always(badFile)},
	{wasi, "fd_filestat_get"}:     {"ii:i", always(badFile)},
	{wasi, "fd_prestat_get"}:      {"ii:i", always(badFile)},
	{wasi, "fd_prestat_dir_name"}: {"iii:i", always(badFile)},
}

// link provides the module's imports, or refuses one.
func (c *compiled) link() error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range c.module.ImportedFunctions() {
		from, name, _ := imported.Import()
		function, allowed := allowedImports[[2]string{from, name}]
		if !allowed {
			return fmt.Errorf("it imports %.64q from %.64q, which plugins may not: they have no files, network or host functions",
				name, from)
		}
		if signature(imported) != function.signature {
			return fmt.Errorf("it imports %s with the wrong parameters or result", name)
		}
		if builders[from] == nil {
			builders[from] = c.runtime.NewHostModuleBuilder(from)
		}
		builders[from].NewFunctionBuilder().
			WithGoModuleFunction(function, imported.ParamTypes(), imported.ResultTypes()).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(context.Background()); err != nil {
			return err
		}
	}
	return nil
}

// Call implements api.GoModuleFunction.
func (f hostFunction) Call(ctx context.Context, guest api.Module, stack []uint64) {
	call := hostCall{instance: ctx.Value(instanceKey{}).(*instance), guest: guest}
	if f.run == nil {
		call.charge(0)
		return
	}
	call.charge(hostCallFuel)
	if errno := f.run(call, stack); strings.HasSuffix(f.signature, ":i") {
		stack[0] = errno
	}
}

// hostCall is one call of an import. It may come from a start function, before the instance has its handles.
type hostCall struct {
	instance *instance
	guest    api.Module
}

// stop is the reason for which an import ended a call.
type stop string

func (s stop) Error() string { return string(s) }

// charge takes fuel from the guest, and refills it if that leaves it in debt.
func (c hostCall) charge(units int64) {
	counter := c.guest.ExportedGlobal(fuel.ExportFuel).(api.MutableGlobal)
	left := int64(counter.Get()) - units
	if left < 0 {
		var err error
		if left, err = c.instance.budget.refill(-left, c.instance.memory.size); err != nil {
			panic(err)
		}
	}
	counter.Set(uint64(left))
}

// bytes returns a view of the guest's memory, which it pays for by the byte.
func (c hostCall) bytes(address, length uint64) []byte {
	view, inside := c.guest.Memory().Read(uint32(address), uint32(length))
	if !inside {
		panic(stop("passed the host an address outside its memory"))
	}
	c.charge(int64(len(view)))
	return view
}

func always(errno uint64) func(hostCall, []uint64) uint64 {
	return func(hostCall, []uint64) uint64 { return errno }
}

func (c hostCall) log(args []uint64) uint64 {
	c.instance.output.write(c.bytes(args[0], args[1]))
	c.instance.output.write([]byte{'\n'})
	return success
}

func (c hostCall) fail(args []uint64) uint64 {
	panic(stop("failed: " + excerpt(string(c.bytes(args[0], args[1])))))
}

func (hostCall) exit(args []uint64) uint64 {
	panic(stop(fmt.Sprintf("exited with status %d", uint32(args[0]))))
}

func (c hostCall) noStrings(args []uint64) uint64 {
	clear(c.bytes(args[0], 4))
	clear(c.bytes(args[1], 4))
	return success
}

func (c hostCall) clock(args []uint64) uint64 {
	binary.LittleEndian.PutUint64(c.bytes(args[2], 8), frozenNanos)
	return success
}

// random gives every instance the same sequence.
func (c hostCall) random(args []uint64) uint64 {
	view := c.bytes(args[0], args[1])
	for i := range view {
		view[i] = byte(c.instance.random.Uint64())
	}
	return success
}

// poll returns at once with no events. The clock stands still, so a guest that sleeps runs out of fuel.
func (c hostCall) poll(args []uint64) uint64 {
	clear(c.bytes(args[3], 4))
	return success
}

// write sends standard output and standard error to the log.
func (c hostCall) write(args []uint64) uint64 {
	if descriptor := uint32(args[0]); descriptor != 1 && descriptor != 2 {
		return badFile
	}
	var written uint32
	for vectors := c.bytes(args[1], 8*min(uint64(uint32(args[2])), 1024)); len(vectors) > 0; vectors = vectors[8:] {
		text := c.bytes(uint64(binary.LittleEndian.Uint32(vectors)), uint64(binary.LittleEndian.Uint32(vectors[4:])))
		c.instance.output.write(text)
		written += uint32(len(text))
	}
	binary.LittleEndian.PutUint32(c.bytes(args[3], 4), written)
	return success
}
