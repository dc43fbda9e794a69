package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/core/broker"
	"weir/core/policy"
	"weir/protocol/admin"
)

// followPause is the time between two looks at a plugin's log.
const followPause = 250 * time.Millisecond

var settingFor = map[policy.Kind]string{
	policy.KindPartitioner: "partitioner",
	policy.KindFlush:       "flush.policy",
	policy.KindRetention:   "retention.policy",
}

// shortHash is enough to pin a version by.
func shortHash(hash string) string { return fmt.Sprintf("%.12s", hash) }

// LoadPlugin makes a module the current version of a plugin.
func (r Remote) LoadPlugin(ctx context.Context, name string, wasm []byte) error {
	p, err := r.Client.LoadPlugin(ctx, name, wasm)
	if err != nil {
		return err
	}
	return r.printCurrent(p, "Loaded")
}

// RollBackPlugin makes an earlier version current. Which is NAME, or NAME@HASH.
func (r Remote) RollBackPlugin(ctx context.Context, which string) error {
	name, prefix, err := splitVersion(which)
	if err != nil {
		return err
	}
	p, err := r.Client.RollBackPlugin(ctx, name, prefix)
	if err != nil {
		return err
	}
	return r.printCurrent(p, "Rolled back to")
}

func (r Remote) printCurrent(p admin.Plugin, verb string) error {
	return r.Print(p, func(page *Page) {
		if p.Unchanged {
			page.Line("%s@%s is already loaded.", p.Name, shortHash(p.Hash))
		} else {
			page.Line("%s %s@%s, a %s plugin.", verb, p.Name, shortHash(p.Hash), p.Info.Kind)
		}
		if len(p.Topics) == 0 {
			page.Line("To use it: weir topic set TOPIC %s=%s", settingFor[p.Info.Kind], p.Name)
		} else {
			page.Line("Topics that use it: %s", listed(p.Topics, ", ", false))
		}
	})
}

// splitVersion refuses "NAME@", which a script with an empty variable would take for one version.
func splitVersion(which string) (name, prefix string, err error) {
	name, prefix, pins := strings.Cut(which, "@")
	if name == "" || (pins && prefix == "") {
		return "", "", Fail(ExitUsage, "%q is neither NAME nor NAME@HASH", which)
	}
	return name, prefix, nil
}

// RemovePlugin deletes a plugin, given NAME, or one of its versions, given NAME@HASH.
func (r Remote) RemovePlugin(ctx context.Context, which string) error {
	name, prefix, err := splitVersion(which)
	if err != nil {
		return err
	}
	removal, err := r.Client.RemovePlugin(ctx, name, prefix)
	if err != nil {
		return err
	}
	return r.Print(removal, func(page *Page) { page.Line("Removed %s of %s.", counted(len(removal.Hashes), "version"), name) })
}

// ListPlugins prints the policies that topics can use. Given a name, it prints that one's versions and parameters.
func (r Remote) ListPlugins(ctx context.Context, name ...string) error {
	all, err := r.Client.Plugins(ctx)
	if err != nil {
		return err
	}
	if len(name) > 0 {
		if all = slices.DeleteFunc(all, func(p broker.PluginListing) bool { return p.Name != name[0] }); len(all) == 0 {
			return Fail(ExitNotFound, "there is no plugin %q: see `weir plugin list`", name[0])
		}
	}
	return r.Print(all, func(page *Page) {
		table := Table{{"NAME", "KIND", "VERSION", "STATE", "LOADED", "CALLS", "TIME", "TRAPS", "TOPICS"}}
		for _, p := range all {
			calls, spent, traps := workCells(p.Work)
			switch {
			case p.Hash == "":
				table.Row(p.Name, p.Info.Kind, "-", "bundled", "-", calls, spent, traps, listed(p.Topics, ", ", false))
			case p.Current || len(p.Topics) > 0 || len(name) > 0:
				table.Row(p.Name, p.Info.Kind, shortHash(p.Hash), stateOf(p), ago(p.Loaded), calls, spent, traps, listed(p.Topics, ", ", false))
			}
		}
		if page.Table(table); len(name) > 0 {
			page.params(all[0].Info, nil)
		}
	})
}

func workCells(work *broker.PluginWork) (calls, spent, traps string) {
	if work == nil {
		return unknownCell, unknownCell, unknownCell
	}
	return number(work.Calls), time.Duration(work.Seconds * float64(time.Second)).Round(time.Millisecond).String(), number(work.Traps)
}

func stateOf(p broker.PluginListing) string {
	switch {
	case p.Current:
		return "current"
	case p.RolledBack:
		return "rolled back"
	}
	return "earlier"
}

// params shows the values that are given, and the defaults of the rest.
func (p *Page) params(info policy.Info, given policy.Params) {
	if len(info.Params) == 0 {
		return
	}
	table := Table{{"PARAMETER", "TYPE", "VALUE", "MEANING"}}
	if given == nil {
		table[0][2] = "DEFAULT"
	}
	for _, param := range info.Params {
		value, isGiven := given[param.Name]
		if !isGiven {
			value = param.Default
		}
		table.Row(param.Name, param.Type, value, param.Doc)
	}
	p.Gap()
	p.Table(table)
}

// PluginLog prints a plugin's latest lines. To follow is to go on printing new ones until ctx ends.
func (r Remote) PluginLog(ctx context.Context, name string, follow bool) error {
	var printed int64
	for first := true; first || follow; first = false {
		lines, err := r.Client.PluginLog(ctx, name)
		if err != nil {
			return err
		}
		lines = slices.DeleteFunc(lines, func(line policy.LogLine) bool { return line.Number <= printed })
		if len(lines) > 0 {
			printed = lines[len(lines)-1].Number
		} else if first && !r.JSON {
			r.Note("Plugin %s has logged nothing since the broker started.", name)
		}
		if first || len(lines) > 0 {
			if err := r.Print(lines, func(page *Page) { page.logLines(lines) }); err != nil {
				return err
			}
		}
		if follow {
			time.Sleep(followPause)
		}
	}
	return nil
}

func (p *Page) logLines(lines []policy.LogLine) {
	for _, line := range lines {
		text := line.Text
		if line.Failed {
			text = "FAILED: it " + text
		}
		p.Line("%s %s %s", line.Time.Local().Format("2006-01-02 15:04:05.000"), shortHash(line.Hash), text)
		for _, frame := range line.Stack {
			p.Line("    %s", frame)
		}
	}
}
