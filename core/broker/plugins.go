package broker

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/policy"
	"weir/core/vfs"
)

// keptVersions is how many versions of a plugin are kept for rollback, beside those in use.
const keptVersions = 16

// maxPlugins is the most names under which plugins may be loaded.
const maxPlugins = 256

var pluginName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckPluginName refuses a name that no plugin can have.
func CheckPluginName(name string) error {
	if !pluginName.MatchString(name) {
		return fault.New(kerr.InvalidConfig, "%.80q is no plugin name: use up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", name)
	}
	return nil
}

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
func (b *Broker) LoadPlugin(ctx context.Context, s *Session, name string, wasm []byte) (PluginVersion, error) {
	if err := s.Authorize(access.AlterCluster, ""); err != nil {
		return PluginVersion{}, err
	}
	return b.loadPlugin(ctx, name, wasm, false)
}

// LoadPluginFile is LoadPlugin for a file of the plugin directory. At a start, a file that was loaded before is passed
// over if its plugin has since been rolled back, replaced or removed.
func (b *Broker) LoadPluginFile(ctx context.Context, name string, wasm []byte, atStart bool) error {
	hash, plugin := hashOf(wasm), b.topics.current().plugin(name)
	if atStart && plugin.FileHash == hash && (len(plugin.Versions) == 0 || plugin.Current().Hash != hash) {
		b.logger.Info("a plugin file is passed over, since its plugin was changed after it was loaded", "plugin", name)
		return nil
	}
	_, err := b.loadPlugin(ctx, name, wasm, true)
	return err
}

func (b *Broker) loadPlugin(ctx context.Context, name string, wasm []byte, fromFile bool) (PluginVersion, error) {
	if err := CheckPluginName(name); err != nil {
		return PluginVersion{}, err
	}
	if b.modules.bundled[name] != nil || name == catalog.NoPartitioner {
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
		plugin := next.plugin(name)
		if len(plugin.Versions) == 0 && len(next.plugins) >= maxPlugins {
			return nil, fault.New(kerr.PolicyViolation, "the broker has %d plugins, which is the limit: remove one first", maxPlugins)
		}
		if len(plugin.Versions) > 0 && plugin.Current().Info.Kind != loaded.Info.Kind {
			return nil, fault.New(kerr.InvalidConfig, "%s is a %s plugin, and this module is a %s plugin: load it under another name",
				name, plugin.Current().Info.Kind, loaded.Info.Kind)
		}
		loaded.Unchanged = len(plugin.Versions) > 0 && plugin.Current().Hash == v.hash
		stored := catalog.Version{Hash: v.hash, Bytes: len(wasm), Millis: b.nowMillis(), Info: loaded.Info}
		if loaded.Unchanged {
			stored = plugin.Current()
		}
		if plugin, dropped = b.withVersion(*next, plugin, stored); fromFile {
			plugin.FileHash = v.hash
		}
		next.setPlugin(plugin)
		// Also if it is known, since that mends a damaged file.
		return &edit{Plugin: plugin}, vfs.WriteFile(b.fs, moduleFile(name, v.hash), wasm)
	}, using(name))
	b.removeUnlisted(name, append(dropped, catalog.Version{Hash: v.hash}))
	if loaded.Topics = b.usersOf(v); err == nil && !loaded.Unchanged {
		b.logger.Info("loaded a plugin", "plugin", name, "hash", v.hash, "topics", len(loaded.Topics))
	}
	return loaded, err
}

func using(name string) func(*topicView) bool {
	return func(view *topicView) bool { return view.policies.uses(version{name: name}) }
}

// plugin returns what is known of a name. It has no versions unless a plugin is loaded under it.
func (s shared) plugin(name string) *catalog.Plugin {
	return cmp.Or(s.plugins[name], s.removedPlugins[name], &catalog.Plugin{Name: name})
}

func (s *shared) setPlugin(plugin *catalog.Plugin) {
	with := func(before map[string]*catalog.Plugin, belongs bool) map[string]*catalog.Plugin {
		after := map[string]*catalog.Plugin{}
		maps.Copy(after, before)
		if after[plugin.Name] = plugin; !belongs {
			delete(after, plugin.Name)
		}
		return after
	}
	s.plugins = with(s.plugins, len(plugin.Versions) > 0)
	s.removedPlugins = with(s.removedPlugins, len(plugin.Versions) == 0 && plugin.FileHash != "")
}

// storedPlugins returns all that setPlugin keeps, sorted by name.
func (s shared) storedPlugins() []*catalog.Plugin {
	all := slices.AppendSeq(slices.Collect(maps.Values(s.plugins)), maps.Values(s.removedPlugins))
	slices.SortFunc(all, func(a, b *catalog.Plugin) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// withVersion returns a plugin with a new current version, and without the oldest that nothing uses or pins.
func (b *Broker) withVersion(from shared, plugin *catalog.Plugin, current catalog.Version) (next *catalog.Plugin, dropped []catalog.Version) {
	next = &catalog.Plugin{Name: plugin.Name, FileHash: plugin.FileHash}
	for i, stored := range plugin.Versions {
		v := version{plugin.Name, stored.Hash}
		switch {
		case stored.Hash == current.Hash:
		case len(plugin.Versions)-i >= keptVersions && len(b.usersOf(v)) == 0 && len(b.namersOf(from, v)) == 0:
			dropped = append(dropped, stored)
		default:
			next.Versions = append(next.Versions, stored)
		}
	}
	next.Versions = append(next.Versions, current)
	return next, dropped
}

// namersOf describes the stored settings, in effect or not, that pin a version. If that has no hash, they are all that
// name its plugin.
func (b *Broker) namersOf(from shared, v version) (namers []string) {
	look := func(owner string, settings catalog.Settings) {
		for _, setting := range slices.Sorted(maps.Keys(paramsOf)) {
			for _, value := range []string{settings.Runtime[setting], settings.File[setting]} {
				name, prefix, pins := strings.Cut(value, "@")
				if name == v.name && (v.hash == "" || (pins && strings.HasPrefix(v.hash, prefix))) {
					namers = append(namers, owner+" has "+setting+"="+value)
				}
			}
		}
	}
	look("the default for topics", from.defaults)
	for _, t := range b.topics.all() {
		view := t.view.Load()
		look("topic "+view.Name, view.Settings)
	}
	return namers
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
