package broker

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/policy"
	"weir/core/vfs"
)

// keptVersions is how many versions of a plugin are kept for rollback, beside those in use.
const keptVersions = 16

var pluginName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// PluginVersion is the outcome of loading a module.
type PluginVersion struct {
	Name, Hash string
	Info       policy.Info
	// Topics are those that use this version.
	Topics []string
	// Unchanged is set if it was the current version already.
	Unchanged bool
}

// LoadPlugin checks a module, stores it and makes it the current version of a plugin. Topics that use the name move to
// it. If ctx ends before they have, the work goes on.
func (b *Broker) LoadPlugin(ctx context.Context, _ *Session, name string, wasm []byte) (PluginVersion, error) {
	switch {
	case !pluginName.MatchString(name):
		return PluginVersion{}, fault.New(kerr.InvalidConfig,
			"%.80q is no plugin name: use up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", name)
	case b.modules.bundled[name] != nil || name == catalog.NoPartitioner:
		return PluginVersion{}, fault.New(kerr.InvalidConfig, "the name %s is reserved for a bundled policy: choose another", name)
	}
	v := version{name: name, hash: hashOf(wasm)}
	// Never nil, which would mean the stored file.
	module, release, err := b.modules.acquire(v, append([]byte{}, wasm...))
	if err != nil {
		return PluginVersion{}, err
	}
	defer release()
	if err := module.Check(); err != nil {
		return PluginVersion{}, err
	}
	loaded := PluginVersion{Name: name, Hash: v.hash, Info: module.Info()}
	var dropped []catalog.Version
	err = b.changeShared(ctx, false, func(next *shared) (*edit, error) {
		plugin := cmp.Or(next.plugins[name], &catalog.Plugin{Name: name})
		if len(plugin.Versions) > 0 && plugin.Current().Info.Kind != loaded.Info.Kind {
			return nil, fault.New(kerr.InvalidConfig, "%s is a %s plugin, and this module is a %s plugin: load it under another name",
				name, plugin.Current().Info.Kind, loaded.Info.Kind)
		}
		loaded.Unchanged = len(plugin.Versions) > 0 && plugin.Current().Hash == v.hash
		plugin, dropped = b.withVersion(*next, plugin, catalog.Version{Hash: v.hash, Bytes: len(wasm), Millis: b.nowMillis(), Info: loaded.Info})
		next.setPlugin(plugin)
		// Also if it is known, since that mends a damaged file.
		return &edit{Plugin: plugin}, vfs.WriteFile(b.fs, moduleFile(name, v.hash), wasm)
	}, func(view *topicView) bool { return view.policies.uses(version{name: name}) })
	b.removeUnlisted(name, append(dropped, catalog.Version{Hash: v.hash}))
	loaded.Topics = b.usersOf(v)
	return loaded, err
}

func (s *shared) setPlugin(plugin *catalog.Plugin) {
	plugins := map[string]*catalog.Plugin{}
	maps.Copy(plugins, s.plugins)
	if plugins[plugin.Name] = plugin; len(plugin.Versions) == 0 {
		delete(plugins, plugin.Name)
	}
	s.plugins = plugins
}

// withVersion returns a plugin with a new current version, and without the oldest that nothing uses or pins.
func (b *Broker) withVersion(from shared, plugin *catalog.Plugin, current catalog.Version) (next *catalog.Plugin, dropped []catalog.Version) {
	next = &catalog.Plugin{Name: plugin.Name}
	for i, stored := range plugin.Versions {
		v := version{plugin.Name, stored.Hash}
		switch {
		case stored.Hash == current.Hash:
		case len(plugin.Versions)-i >= keptVersions && len(b.usersOf(v)) == 0 && !b.pinned(from, v):
			dropped = append(dropped, stored)
		default:
			next.Versions = append(next.Versions, stored)
		}
	}
	next.Versions = append(next.Versions, current)
	return next, dropped
}

// pinned reports whether any stored setting, in effect or not, names a version.
func (b *Broker) pinned(from shared, v version) bool {
	layers := []catalog.Values{from.defaults.Runtime, from.defaults.File}
	for _, t := range b.topics.all() {
		layers = append(layers, t.view.Load().Runtime, t.view.Load().File)
	}
	return slices.ContainsFunc(layers, func(values catalog.Values) bool {
		for setting := range paramsOf {
			if name, prefix, pins := strings.Cut(values[setting], "@"); pins && name == v.name && strings.HasPrefix(v.hash, prefix) {
				return true
			}
		}
		return false
	})
}

// removeUnlisted deletes the files of those of the versions that the catalog does not list.
func (b *Broker) removeUnlisted(name string, versions []catalog.Version) {
	b.modules.sharing.Lock()
	defer b.modules.sharing.Unlock()
	if b.pipeline.Err() != nil {
		return // the catalog in memory may be ahead of the disk
	}
	plugin := b.topics.current().plugins[name]
	for _, v := range versions {
		if plugin == nil || !plugin.Has(v.Hash) {
			_ = b.fs.Remove(moduleFile(name, v.Hash)) // the next start removes what is left
		}
	}
}

func (b *Broker) usersOf(v version) []string {
	var names []string
	for _, t := range b.topics.all() {
		if view := t.view.Load(); view.policies.uses(v) {
			names = append(names, view.Name)
		}
	}
	return names
}
