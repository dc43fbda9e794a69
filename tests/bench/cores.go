package main

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The functions that run with a lock held that producers share.
const (
	underTopicLock = "weir/core/broker.(*Broker).appendSent"
	underQueueLock = "weir/core/commit.(*Pipeline).Submit"
	underWriteTurn = "weir/core/commit.(*Pipeline).writeGroup"
	underSyncTurn  = "weir/core/commit.(*Pipeline).sync"
)

// lockedFunctions are in the order of the table's columns. All but the first are shared by the whole broker.
var lockedFunctions = []string{underTopicLock, underQueueLock, underWriteTurn, underSyncTurn}

// serialWork is where one workload's CPU time went.
type serialWork struct {
	Name       string
	CPUSeconds float64
	// Locked has the seconds under each of lockedFunctions. A sample counts for the innermost only.
	Locked map[string]float64
}

// reportCores prints how much of Weir's work only one core can do at a time.
func (b *bench) reportCores(ctx context.Context, hardware string, args []string) (err error) {
	if err := checkSymbols(b.launcher.weirBinary, lockedFunctions); err != nil {
		return err
	}
	if b.profileDir == "" {
		b.profileDir = b.launcher.dir
	}
	var all []serialWork
	table := "| Workload | CPU-s | Topic's lock | Queue's lock | Write turn | Sync turn | Serial in one topic | Cores | Serial in the broker | Cores |\n| ---" +
		strings.Repeat(" | ---:", 9) + " |\n"
	for _, w := range allWorkloads() {
		if !slices.Contains(b.cores, w.name) {
			continue
		}
		w.shape = w.shape.overriddenBy(b.changes)
		work, failure := b.profileLocks(ctx, w)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", w.name, failure))
			continue
		}
		progress("%s", work.line())
		all, table = append(all, work), table+work.line()+"\n"
	}
	fmt.Print(table, provenance(args, hardware))
	if b.jsonPath == "" {
		return err
	}
	return errors.Join(err, writeJSON(b.jsonPath, all))
}

// checkSymbols fails if a function has been renamed or inlined, since its share would then read as none.
func checkSymbols(binary string, functions []string) error {
	file, err := elf.Open(binary)
	if err != nil {
		return err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	for _, name := range functions {
		if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name }) {
			err = errors.Join(err, fmt.Errorf("%s has no function %s: bring the list in tests/bench/cores.go up to date", binary, name))
		}
	}
	return err
}

// profileLocks sets the profile against the CPU time of the runs alone, since compiling a plugin would dilute the shares.
func (b *bench) profileLocks(ctx context.Context, w workload) (work serialWork, err error) {
	c, err := b.newContest(w)
	if err != nil {
		return work, err
	}
	weir, err := c.startWeir(ctx)
	if err != nil {
		return work, err
	}
	defer weir.discard()
	r := newRow(w.name, w.unit, w.goal)
	if err := c.loadPlugin(ctx, weir); err != nil {
		return work, weir.blame(err)
	}
	if err := errors.Join(c.alternate(ctx, &r), weir.blame(weir.Stop())); err != nil {
		return work, err
	}
	work.Name = w.name
	for _, s := range r.Samples[weirName] {
		work.CPUSeconds += s.CPUSeconds
	}
	traces, err := output(ctx, nil, "go", "tool", "pprof", "-traces", "-unit=ms", filepath.Join(b.profileDir, w.name+".prof"))
	if err != nil {
		return work, err
	}
	work.Locked, err = secondsUnder(lockedFunctions, string(traces))
	return work, err
}

// secondsUnder reads what `pprof -traces` prints: after each rule, a time and its stack, innermost function first.
func secondsUnder(functions []string, traces string) (map[string]float64, error) {
	seconds := map[string]float64{}
	for _, trace := range strings.Split(traces, "-----------+")[1:] {
		words := strings.Fields(trace)[1:] // past the rest of the rule
		innermost := slices.IndexFunc(words, func(word string) bool { return slices.Contains(functions, word) })
		if innermost < 0 {
			continue
		}
		took, err := time.ParseDuration(words[0])
		if err != nil {
			return nil, fmt.Errorf("reading the profile: %w", err)
		}
		seconds[words[innermost]] += took.Seconds()
	}
	if len(seconds) == 0 {
		return nil, errors.New("the profile has no sample under any lock: raise -seconds or -rounds")
	}
	return seconds, nil
}

// line gives each lock's share, and then by Amdahl's law the most cores' worth of work that can go on at once.
func (w serialWork) line() string {
	text, inTopic := fmt.Sprintf("| %s | %.1f", w.Name, w.CPUSeconds), 0.0
	for _, function := range lockedFunctions {
		share := w.Locked[function] / w.CPUSeconds
		text, inTopic = text+fmt.Sprintf(" | %.1f%%", 100*share), inTopic+share
	}
	for _, serial := range []float64{inTopic, inTopic - w.Locked[underTopicLock]/w.CPUSeconds} {
		text += fmt.Sprintf(" | %.1f%% | %.1f", 100*serial, 1/serial)
	}
	return text + " |"
}

// producingNames are the workloads in which the generator produces.
func producingNames() (names []string) {
	for _, w := range allWorkloads() {
		if w.activity == producing {
			names = append(names, w.name)
		}
	}
	return names
}
