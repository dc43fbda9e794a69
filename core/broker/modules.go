package broker

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"weir/core/fault"
	"weir/core/policy"
	"weir/core/vfs"
)

// modulesDir holds every stored version of every plugin.
const modulesDir = "modules"

func moduleFile(name, hash string) string { return modulesDir + "/" + hash + "-" + name + ".wasm" }

func hashOf(wasm []byte) string {
	sum := sha256.Sum256(wasm)
	return hex.EncodeToString(sum[:])
}

// version names one version of a plugin. A bundled one has no hash.
type version struct{ name, hash string }

// modules keeps each stored module compiled for as long as it is in use.
type modules struct {
	fs      vfs.FS
	host    policy.Host
	bundled map[string]policy.Module
	// sharing is held while the defaults or a plugin change. It is taken before any other lock.
	sharing sync.Mutex

	mu   sync.Mutex
	open map[version]*openModule
}

type openModule struct {
	users   int
	compile func() (policy.Module, error)
}

func newModules(fs vfs.FS, host policy.Host) *modules {
	return &modules{fs: fs, host: host, bundled: host.Bundled(), open: map[version]*openModule{}}
}

// acquire returns a module, compiled from wasm or, if that is nil, from its stored file. On success, release must be called.
func (m *modules) acquire(v version, wasm []byte) (module policy.Module, release func(), err error) {
	if module = m.bundled[v.name]; module != nil && v.hash == "" {
		return module, func() {}, nil
	}
	m.mu.Lock()
	open := m.open[v]
	if open == nil {
		open = &openModule{compile: sync.OnceValues(func() (policy.Module, error) { return m.compile(v, wasm) })}
		m.open[v] = open
	}
	open.users++
	m.mu.Unlock()

	module, err = open.compile()
	release = func() {
		m.mu.Lock()
		open.users--
		unused := open.users == 0
		if unused {
			delete(m.open, v)
		}
		m.mu.Unlock()
		if unused && module != nil {
			module.Close()
		}
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return module, release, nil
}

func (m *modules) compile(v version, wasm []byte) (module policy.Module, err error) {
	if wasm == nil {
		if wasm, err = m.read(v); err != nil {
			return nil, err
		}
	}
	return m.host.Compile(v.name, wasm)
}

func (m *modules) read(v version) ([]byte, error) {
	file := moduleFile(v.name, v.hash)
	wasm, err := vfs.ReadFile(m.fs, file)
	if err != nil {
		return nil, fault.Damaged(m.fs.Path(file), 0, "%w; load plugin %s again", err, v.name)
	}
	if hashOf(wasm) != v.hash {
		return nil, fault.Damaged(m.fs.Path(file), 0, "it does not match its hash; load plugin %s again", v.name)
	}
	return wasm, nil
}
