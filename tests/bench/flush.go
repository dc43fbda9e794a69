package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weir/tests/harness/proc"
)

// The flush policy os, as it is linked into the broker and as it is loaded.
const nativeFlush, wasmFlush = "os", "wasm-os"

// flushCost is one workload under both forms of the policy. Its rows have their scores by policy.
type flushCost struct{ PerCPUSecond, PerSecond row }

// reportFlush prints what it costs to run a flush policy as WASM.
func (b *bench) reportFlush(ctx context.Context, hardware string, args []string) error {
	module, err := b.launcher.buildBundled(ctx, nativeFlush)
	if err != nil {
		return err
	}
	var costs []flushCost
	var text strings.Builder
	text.WriteString("| Workload | Score | Native | WASM | Cost |\n| --- | --- | ---: | ---: | ---: |\n")
	for _, w := range allWorkloads() {
		if !slices.Contains(b.wasmFlush, w.name) {
			continue
		}
		w.shape = w.shape.overriddenBy(b.changes)
		cost, err := b.compareFlush(ctx, w, module)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		for _, r := range []row{cost.PerCPUSecond, cost.PerSecond} {
			native, wasm := r.Medians[nativeFlush], r.Medians[wasmFlush]
			fmt.Fprintf(&text, "| %s | %s | %s | %s | %.1f%% |\n", r.Name, r.Unit.name, r.Unit.format(native), r.Unit.format(wasm), 100*(1-wasm/native))
		}
		costs = append(costs, cost)
	}
	fmt.Print(text.String(), provenance(args, hardware))
	if b.jsonPath == "" {
		return nil
	}
	return writeJSON(b.jsonPath, costs)
}

// buildBundled compiles a bundled policy's own source to a plugin, and returns its path.
func (l launcher) buildBundled(ctx context.Context, name string) (string, error) {
	root, err := proc.Root(ctx)
	if err != nil {
		return "", err
	}
	path := filepath.Join(l.dir, name+".wasm")
	command := proc.Command(ctx, "go", "build", "-buildmode=c-shared", "-buildvcs=false", "-ldflags=-X main.name="+name, "-o", path, "./plugins/bundled/guest")
	command.Dir, command.Env = root, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s as WASM: %w\n%s", name, err, output)
	}
	return path, nil
}

func (b *bench) compareFlush(ctx context.Context, w workload, module string) (cost flushCost, err error) {
	c, err := b.newContest(w)
	if err != nil {
		return cost, err
	}
	weir, err := c.startWeir(ctx)
	if err != nil {
		return cost, err
	}
	defer weir.discard()
	load := proc.Command(ctx, b.launcher.weirBinary, "plugin", "load", module, "--name", wasmFlush, "--admin", weir.Admin)
	if output, err := load.CombinedOutput(); err != nil {
		return cost, fmt.Errorf("weir plugin load: %w\n%s", err, output)
	}
	if err := c.prepareWeir(ctx, weir); err != nil {
		return cost, weir.blame(err)
	}
	cost = flushCost{newRow(w.name, perCPUSecond, 0), newRow(w.name, perSecond, 0)}
	order := []string{nativeFlush, wasmFlush}
	for range b.rounds {
		for _, policy := range order {
			own := maps.Clone(w.settings[weirName])
			own["flush.policy"] = policy
			c.workload.settings = map[string]settings{weirName: own}
			if err := c.onFreshTopic(ctx, weir, func(t *trial) error { return cost.measure(c, t, policy) }); err != nil {
				return cost, weir.blame(err)
			}
		}
		slices.Reverse(order) // so that neither always runs first
	}
	cost.PerCPUSecond.conclude(nil)
	cost.PerSecond.conclude(nil)
	return cost, weir.blame(weir.Stop())
}

func (cost *flushCost) measure(c *contest, t *trial, policy string) error {
	s, err := c.timedRun(t)
	if err == nil {
		cost.PerCPUSecond.note(policy, perCPUSecond.score(s))
		cost.PerSecond.note(policy, perSecond.score(s))
	}
	return err
}

// unsyncedNames are the workloads that produce under the policy os.
func unsyncedNames() (names []string) {
	for _, w := range allWorkloads() {
		if w.activity == producing && w.settings[weirName]["flush.policy"] == nativeFlush {
			names = append(names, w.name)
		}
	}
	return names
}
