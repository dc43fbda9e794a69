package plugins

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"weir/plugins/fuel"
	"weir/sdk/abi"
)

const exportInitialize = "_initialize"

// instanceKey finds the instance in the context of an import's call.
type instanceKey struct{}

// instance is one running copy of a module. It serves one goroutine at a time, and nobody after an error.
type instance struct {
	ctx    context.Context
	log    *guestLog
	budget budget
	memory memory
	output output
	random rand.PCG

	module       api.Module
	buffer, call api.Function
	fuel, stack  api.MutableGlobal
	arguments    [2]uint64

	// request is built here, and then copied to the guest's room of roomBytes at roomAddress.
	request                abi.Writer
	roomAddress, roomBytes uint32
}

func startInstance(code *compiled, log *guestLog, clock func() time.Duration) (*instance, error) {
	in := &instance{log: log, budget: budget{clock: clock, limit: maxStartTime}}
	in.memory.budget = &in.budget
	if err := in.memory.reserve(); err != nil {
		return nil, err
	}
	in.ctx = context.WithValue(context.Background(), instanceKey{}, in)
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	in.budget.reserve = maxFuel // for a start function, which begins with no fuel and asks for it
	module, err := code.runtime.InstantiateModule(experimental.WithMemoryAllocator(in.ctx, &in.memory), code.module, config)
	in.budget.close()
	if err != nil {
		in.memory.release()
		return nil, fmt.Errorf("%w, while starting", in.explain(err))
	}
	in.module = module
	in.buffer, in.call = module.ExportedFunction(abi.ExportBuffer), module.ExportedFunction(abi.ExportCall)
	in.fuel = module.ExportedGlobal(fuel.ExportFuel).(api.MutableGlobal)
	in.stack = module.ExportedGlobal(fuel.ExportStack).(api.MutableGlobal)
	if initialize := module.ExportedFunction(exportInitialize); initialize != nil {
		if _, err := in.run(initialize, maxFuel, 0, 0); err != nil {
			in.close()
			return nil, fmt.Errorf("%w, while starting", err)
		}
	}
	return in, nil
}

func (in *instance) close() {
	_ = in.module.Close(in.ctx)
	in.memory.release()
}

// ask sends the request. The reply is a view of the guest's memory, which lasts until the next call.
func (in *instance) ask(operation abi.Operation, units int64) (abi.Reader, error) {
	in.budget.limit = timeFor(operation, len(in.request))
	if err := in.makeRoom(); err != nil {
		return abi.Reader{}, err
	}
	copy(in.memory.mapping[in.roomAddress:], in.request)
	result, err := in.run(in.call, units, uint64(operation), uint64(len(in.request)))
	if err != nil {
		return abi.Reader{}, err
	}
	from, to := result>>32, result>>32+uint64(uint32(result))
	if to > in.memory.size {
		return abi.Reader{}, errors.New("gave a reply outside its memory")
	}
	return abi.NewReader(in.memory.mapping[from:to]), nil
}

func (in *instance) makeRoom() error {
	needed := len(in.request)
	if needed <= int(in.roomBytes) {
		return nil
	}
	if needed > maxRequestBytes {
		return fmt.Errorf("cannot be given %d bytes at once: the limit is %d MiB", needed, maxRequestBytes>>20)
	}
	size := uint32(max(needed, min(2*int(in.roomBytes), maxRequestBytes)))
	address, err := in.run(in.buffer, maxFuel, uint64(size), 0)
	if err != nil {
		return err
	}
	if _, inside := in.module.Memory().Read(uint32(address), size); !inside || uint32(address) == 0 {
		return fmt.Errorf("has no room in its memory for a request of %d bytes", needed)
	}
	in.roomAddress, in.roomBytes = uint32(address), size
	return nil
}

func (in *instance) run(function api.Function, units int64, first, second uint64) (uint64, error) {
	in.fuel.Set(uint64(in.budget.open(units, in.memory.size)))
	in.stack.Set(maxStackBytes)
	in.memory.exhausted = false
	in.arguments = [2]uint64{first, second}
	began := time.Now()
	err := function.CallWithStack(in.ctx, in.arguments[:])
	in.log.usage.count(began, err != nil)
	in.budget.close()
	if err != nil {
		return 0, in.explain(err)
	}
	if len(in.output) > 0 {
		in.log.printed(in.output)
		in.output = in.output[:0]
	}
	return in.arguments[0], nil
}

// explain turns a trap into its cause in plain words, and logs the details.
func (in *instance) explain(trap error) error {
	cause := in.cause(trap)
	in.log.failed(cause, in.output, trap.Error())
	return logged{cause}
}

// logged is a failure that is in the plugin's log already.
type logged struct{ error }

func (in *instance) cause(trap error) error {
	stopped, byImport := errors.AsType[stop](trap)
	switch lastWords := in.output.lastWords(); {
	case in.memory.exhausted:
		return fmt.Errorf("ran out of memory: the limit is %d MiB", maxMemoryBytes>>20)
	case lastWords != "":
		return errors.New(lastWords)
	case byImport:
		return stopped
	case in.module == nil && strings.Contains(trap.Error(), "unreachable"):
		// The counters of a start function that failed are out of reach.
		return errors.New("trapped or ran out of stack")
	case in.module != nil && int64(in.stack.Get()) < 0:
		return errors.New("ran out of stack: it recurses too deeply")
	}
	reason, _, _ := strings.Cut(strings.TrimPrefix(trap.Error(), "wasm error: "), "\n")
	return errors.New("trapped: " + excerpt(reason))
}
