package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/fault"
	"weir/core/policy"
)

// PluginListing is a bundled policy, or one stored version of a plugin.
type PluginListing struct {
	Name string `json:"name"`
	// Hash is empty for a bundled policy.
	Hash string      `json:"hash,omitempty"`
	Info policy.Info `json:"info"`
	// Current is set on the version that a topic gets unless it pins another.
	Current    bool      `json:"current"`
	RolledBack bool      `json:"rolled_back,omitempty"`
	Bytes      int       `json:"bytes,omitempty"`
	Loaded     time.Time `json:"loaded,omitzero"`
	Topics     []string  `json:"topics"`
	// Work is nil unless the version is compiled.
	Work *PluginWork `json:"work,omitempty"`
}

// PluginWork is what a version has done since it was compiled.
type PluginWork struct {
	Calls   int64   `json:"calls"`
	Seconds float64 `json:"seconds"`
	Traps   int64   `json:"traps"`
}

// Plugins lists the bundled policies and then the plugins, by name. A plugin's versions run from the current one back.
func (b *Broker) Plugins(s *Session) []PluginListing {
	if !s.May(access.DescribeCluster, "") {
		return nil
	}
	var all []PluginListing
	for name, module := range b.modules.bundled {
		all = append(all, PluginListing{Name: name, Info: module.Info(), Current: true})
	}
	slices.SortFunc(all, func(a, b PluginListing) int { return cmp.Compare(a.Name, b.Name) })
	for _, plugin := range b.topics.current().storedPlugins() {
		for i, v := range slices.Backward(plugin.Versions) {
			all = append(all, PluginListing{
				Name: plugin.Name, Hash: v.Hash, Info: v.Info, Current: i == len(plugin.Versions)-1,
				RolledBack: v.RolledBack, Bytes: v.Bytes, Loaded: time.UnixMilli(v.Millis).UTC(),
			})
		}
	}
	work := map[version]*PluginWork{}
	for _, usage := range b.modules.host.Usage() {
		work[version{usage.Name, usage.Hash}] = &PluginWork{Calls: usage.Calls, Seconds: usage.Time.Seconds(), Traps: usage.Traps}
	}
	for i := range all {
		v := version{all[i].Name, all[i].Hash}
		all[i].Topics, all[i].Work = append([]string{}, b.usersOf(v)...), work[v]
		all[i].Topics = permitted(s, access.DescribeTopic, all[i].Topics, func(name string) string { return name })
	}
	return all
}

// PluginLog returns a plugin's latest lines since the broker started. A module that was refused has them too.
func (b *Broker) PluginLog(s *Session, name string) ([]policy.LogLine, error) {
	if err := s.Authorize(access.AlterCluster, ""); err != nil {
		return nil, err
	}
	if lines := b.modules.host.Log(name); len(lines) > 0 {
		return lines, nil
	}
	_, err := b.loadedPlugin(b.topics.current(), name)
	return []policy.LogLine{}, err
}

func (b *Broker) loadedPlugin(from shared, name string) (*catalog.Plugin, error) {
	switch plugin := from.plugins[name]; {
	case plugin != nil:
		return plugin, nil
	case b.modules.bundled[name] != nil:
		return nil, fault.New(kerr.InvalidConfig, "%s is bundled with the broker: it has no versions and no log, and cannot be removed", name)
	}
	return nil, fault.New(kerr.ResourceNotFound, "there is no plugin %.80q: see `weir plugin list`", name)
}

// RollBackPlugin makes an earlier version current: the one whose hash starts with prefix or, if that is empty, the
// latest that was not itself rolled back. If ctx ends before the plugin's topics have moved, the work goes on.
func (b *Broker) RollBackPlugin(ctx context.Context, s *Session, name, prefix string) (PluginVersion, error) {
	if err := s.Authorize(access.AlterCluster, ""); err != nil {
		return PluginVersion{}, err
	}
	var target catalog.Version
	unchanged := false
	err := b.changeShared(ctx, false, func(next *shared) (*edit, error) {
		plugin, err := b.loadedPlugin(*next, name)
		if err != nil {
			return nil, err
		}
		if target, err = rollbackTarget(plugin, prefix); err != nil {
			return nil, err
		}
		unchanged, target.RolledBack = target.Hash == plugin.Current().Hash, false
		plugin = withoutVersions(plugin, func(v catalog.Version) bool { return v.Hash == target.Hash })
		if !unchanged {
			plugin.Versions[len(plugin.Versions)-1].RolledBack = true
		}
		plugin.Versions = append(plugin.Versions, target)
		next.setPlugin(plugin)
		return &edit{Plugin: plugin}, nil
	}, using(name))
	if err != nil {
		return PluginVersion{}, err
	}
	b.logger.Info("rolled a plugin back", "plugin", name, "hash", target.Hash)
	return PluginVersion{Name: name, Hash: target.Hash, Info: target.Info, Topics: b.usersOf(version{name, target.Hash}), Unchanged: unchanged}, nil
}

func rollbackTarget(plugin *catalog.Plugin, prefix string) (catalog.Version, error) {
	if prefix != "" {
		return plugin.Find(prefix)
	}
	for _, v := range slices.Backward(plugin.Versions[:len(plugin.Versions)-1]) {
		if !v.RolledBack {
			return v, nil
		}
	}
	return catalog.Version{}, fault.New(kerr.InvalidConfig, "plugin %s has no earlier version: `weir plugin list %s` shows those that are stored",
		plugin.Name, plugin.Name)
}

func withoutVersions(plugin *catalog.Plugin, goes func(catalog.Version) bool) *catalog.Plugin {
	next := *plugin
	next.Versions = slices.DeleteFunc(slices.Clone(plugin.Versions), goes)
	return &next
}

// RemovePlugin deletes a plugin or, given the start of a hash, one of its earlier versions. It refuses what a topic uses
// or a setting names. It returns the hashes of the versions that it deleted.
func (b *Broker) RemovePlugin(s *Session, name, prefix string) ([]string, error) {
	if err := s.Authorize(access.AlterCluster, ""); err != nil {
		return nil, err
	}
	b.modules.sharing.Lock()
	// Topics are installed under this lock, so none can take the plugin up between the check and the entry.
	b.topics.edits.Lock()
	removed, ticket, err := b.submitRemoval(name, prefix)
	b.topics.edits.Unlock()
	if err == nil {
		err = ticket.Wait()
	}
	b.modules.sharing.Unlock()
	if err != nil {
		return nil, err
	}
	if b.removeUnlisted(name, removed); prefix == "" {
		b.modules.host.ForgetLog(name)
	}
	var hashes []string
	for _, v := range removed {
		hashes = append(hashes, v.Hash)
	}
	b.logger.Info("removed a plugin", "plugin", name, "hashes", hashes)
	return hashes, nil
}

// submitRemoval needs topicSet.edits.
func (b *Broker) submitRemoval(name, prefix string) (removed []catalog.Version, ticket *commit.Ticket, err error) {
	from := b.topics.current()
	plugin, err := b.loadedPlugin(from, name)
	if err != nil {
		return nil, nil, err
	}
	v, removed := version{name: name}, plugin.Versions
	if prefix != "" {
		found, err := plugin.Find(prefix)
		if err != nil {
			return nil, nil, err
		}
		if found.Hash == plugin.Current().Hash {
			return nil, nil, fault.New(kerr.InvalidConfig, "%.12s is the current version of %s: roll back first, or remove the whole plugin", found.Hash, name)
		}
		v.hash, removed = found.Hash, []catalog.Version{found}
	}
	if err := b.checkUnused(from, v); err != nil {
		return nil, nil, fault.New(kerr.PolicyViolation, "plugin %s is in use, so it stays: %w. Change that first", name, err)
	}
	plugin = withoutVersions(plugin, func(stored catalog.Version) bool { return v.hash == "" || stored.Hash == v.hash })
	return removed, b.submitEdit(nil, &edit{Plugin: plugin}), nil
}

func (b *Broker) checkUnused(from shared, v version) error {
	const shown = 5
	uses := b.namersOf(from, v)
	if len(uses) == 0 {
		for _, topic := range b.usersOf(v) {
			uses = append(uses, "topic "+topic+" still runs it")
		}
	}
	switch {
	case len(uses) == 0:
		return nil
	case len(uses) > shown:
		uses = append(uses[:shown], fmt.Sprintf("and %d more", len(uses)-shown))
	}
	return errors.New(strings.Join(uses, "; "))
}
