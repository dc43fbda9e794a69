// Command bench prints what a key and a flush decision cost in each language with fuel on, and how long a runaway call
// takes to stop. Everything but the native figure goes through the broker's own host. All times are the processor
// time of one thread, so other work on the machine matters little.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"weir/core/policy"
	"weir/plugins"
	"weir/plugins/project"
	"weir/sdk"
	"weir/tests/languages/toolchain"
)

const (
	keysPerCall = 128
	partitions  = 64
	// A round has too many keys for a branch predictor to learn them.
	callsPerRound     = 256
	decisionsPerRound = 5000
	rounds            = 101
	runawayRounds     = 3
)

//go:embed testdata/runaway.c
var runawaySource []byte

func main() {
	runtime.LockOSThread()
	host := plugins.NewHost(plugins.Options{})
	err := toolchain.Prepare(context.Background())
	if err == nil {
		err = timeKeys(host)
	}
	if err == nil {
		err = timeDecisions(host)
	}
	if err == nil {
		err = timeRunaways(host)
	}
	host.Close()
	if err != nil {
		log.Fatal(err)
	}
}

// scaffold builds what `weir plugin new` writes. For C, source may take the place of its code.
func scaffold(host *plugins.Host, kind policy.Kind, language string, source []byte) (policy.Module, error) {
	parent, err := os.MkdirTemp("", "weir-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(parent)
	if err := project.New(parent, "guest", kind, language); err != nil {
		return nil, err
	}
	dir := filepath.Join(parent, "guest")
	if source != nil {
		if err := os.WriteFile(filepath.Join(dir, "plugin.c"), source, 0o600); err != nil {
			return nil, err
		}
	}
	path, err := project.Build(context.Background(), dir, os.Stderr)
	if err != nil {
		return nil, err
	}
	wasm, err := plugins.ReadModule(path)
	if err != nil {
		return nil, err
	}
	return host.Compile(language, wasm)
}

// guest builds a partitioner. The scaffolds send a key with no home to the jump hash of its FNV hash.
func guest(host *plugins.Host, language string, source []byte) (policy.Partitioner, error) {
	module, err := scaffold(host, policy.KindPartitioner, language, source)
	if err != nil {
		return nil, err
	}
	return module.Partitioner(nil)
}

func placeNatively(p *policy.Placement) error {
	for i, key := range p.Keys {
		if p.Answers[i] = p.Homes[i]; p.Homes[i] == policy.NoHome {
			p.Answers[i] = int32(sdk.Jump(sdk.Hash(key), int(p.Partitions)))
		}
	}
	return nil
}

func placement(keys ...[]byte) *policy.Placement {
	return &policy.Placement{
		Partitions: partitions, Previous: partitions, Keys: keys,
		Homes: slices.Repeat([]int32{policy.NoHome}, len(keys)), Answers: make([]int32, len(keys)),
	}
}

func round() (calls []*policy.Placement) {
	keys := make([][]byte, callsPerRound*keysPerCall)
	for i := range keys {
		keys[i] = fmt.Appendf(nil, "key-%012d", i)
	}
	for some := range slices.Chunk(keys, keysPerCall) {
		calls = append(calls, placement(some...))
	}
	return calls
}

type form struct {
	name, goal string
	place      func(*policy.Placement) error
	calls      []*policy.Placement
	times      []time.Duration
}

// timeKeys lets the forms take turns, so that a slow moment of the machine hits them alike.
func timeKeys(host *plugins.Host) error {
	forms := []*form{{name: "native Go", place: placeNatively, calls: round()}}
	for _, c := range [][2]string{{"go", "2x"}, {"rust", "1.25x"}, {"c", "1.25x"}} {
		partitioner, err := guest(host, c[0], nil)
		if err != nil {
			return err
		}
		forms = append(forms, &form{name: c[0] + " guest", goal: c[1], place: partitioner.Place, calls: round()})
	}
	for range rounds {
		for _, f := range forms {
			began := plugins.ThreadTime()
			for _, call := range f.calls {
				if err := f.place(call); err != nil {
					return err
				}
			}
			f.times = append(f.times, plugins.ThreadTime()-began)
		}
	}
	fmt.Printf("FNV and jump hash over %d partitions, 16-byte keys, %d a call; the best of %d rounds\n\n", partitions, keysPerCall, rounds)
	fmt.Printf("%-20s %9s %9s %7s\n", "form", "ns a key", "of native", "goal")
	for _, f := range forms {
		if !slices.EqualFunc(f.calls, forms[0].calls, func(a, b *policy.Placement) bool { return slices.Equal(a.Answers, b.Answers) }) {
			return fmt.Errorf("the %s places keys differently", f.name)
		}
		took := float64(slices.Min(f.times))
		fmt.Printf("%-20s %9.1f %8.2fx %7s\n", f.name, took/callsPerRound/keysPerCall, took/float64(slices.Min(forms[0].times)), f.goal)
	}
	return nil
}

func timeDecisions(host *plugins.Host) error {
	fmt.Printf("\n%-20s %9s\n", "flush policy", "ns a call")
	for _, language := range []string{"go", "rust", "c"} {
		module, err := scaffold(host, policy.KindFlush, language, nil)
		if err != nil {
			return err
		}
		flush, err := module.Flush(nil)
		if err != nil {
			return err
		}
		var times []time.Duration
		for range rounds {
			began := plugins.ThreadTime()
			for i := range int64(decisionsPerRound) {
				if _, err := flush.Decide(policy.Unsynced{Bytes: 100 * i, Records: i, WriteBytes: 100, WriteRecords: 1}); err != nil {
					return err
				}
			}
			times = append(times, plugins.ThreadTime()-began)
		}
		fmt.Printf("%-20s %9.1f\n", language+" guest", float64(slices.Min(times))/decisionsPerRound)
	}
	return nil
}

func timeRunaways(host *plugins.Host) error {
	partitioner, err := guest(host, "c", runawaySource)
	if err != nil {
		return err
	}
	fmt.Printf("\nMilliseconds a call until a runaway C plugin is stopped, over %d runs; the goal is 50. It is half the time to a\n"+
		"refusal, as the host tries twice, and includes starting and freeing an instance.\n\n", runawayRounds)
	fmt.Printf("%-20s %9s %9s %9s\n", "runaway", "keys", "best", "worst")
	for _, name := range []string{"tight loop", "recursion", "cache-missing loop", "page faults", "bulk memory", "huge fill"} {
		// Fuel grows with the input, and the second call is the largest that the host makes.
		for _, keys := range [][][]byte{{[]byte(name)}, slices.Repeat([][]byte{fmt.Appendf(nil, "%-128s", name)}, 256)} {
			var millis []float64
			for range runawayRounds {
				began := plugins.ThreadTime()
				if partitioner.Place(placement(keys...)) == nil {
					return fmt.Errorf("the %s was not stopped", name)
				}
				millis = append(millis, (plugins.ThreadTime()-began).Seconds()*1000/2)
			}
			fmt.Printf("%-20s %9d %9.1f %9.1f\n", name, len(keys), slices.Min(millis), slices.Max(millis))
		}
	}
	return nil
}
