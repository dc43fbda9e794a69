package plugins_test

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/core/policy"
	"weir/plugins"
	"weir/sdk/abi"
	"weir/tests/harness/tiny"
)

// assemble makes a partitioner that runs code, with some sections replaced.
func assemble(code string, sections map[byte]string) []byte {
	return tiny.Plugin{Kind: abi.KindPartitioner, Code: code, Sections: sections}.Bytes()
}

func TestHostileModules(t *testing.T) {
	thousandTimes := func(code string) string { return tiny.Repeat(1000, code) }
	host := newHost(t, plugins.Options{})
	for _, c := range []struct {
		words string
		wasm  []byte
	}{
		{"not a WebAssembly module", []byte("text")},
		{"cut short", assemble("", nil)[:40]},
		{"cut short", assemble("", map[byte]string{11: "\xff\xff\xff\xff\x0f"})},
		{"larger than the limit", make([]byte, policy.MaxModuleBytes+1)},
		{"does not export weir_v1_call", assemble("", map[byte]string{7: "\x00"})},
		{"not valid WebAssembly", assemble("\x42\x01\x24\x00", nil)}, // would set the fuel
		{"instruction 0xfd", assemble("\xfd\x0c", nil)},
		{"instruction 0x12", assemble("\x12\x02", nil)},
		{"KiB of memory", assemble("", map[byte]string{5: "\x01\x00\x80\x10"})},
		{"a table of", assemble("", map[byte]string{4: "\x01\x70\x00\xff\xff\x7f"})},
		{"ran out of fuel", assemble(tiny.Forever, map[byte]string{8: "\x02"})},
		{"while starting", assemble(tiny.Forever, map[byte]string{8: "\x02"})},
		{"ran out of fuel", assemble(tiny.Forever, nil)},
		{"ran out of fuel", assemble(thousandTimes("\x41\x80\x80\x04\x41\x00\x41\x80\x80\x20\xfc\x0b\x00"), nil)},
		{"ran out of fuel", assemble(thousandTimes(strings.Repeat("\x41\x01\x41\x01\x6e\x1a", 20_000)), nil)},
		{"ran out of stack", assemble(tiny.Recurse, nil)},
		{"ran out of memory", assemble(tiny.Hoard, nil)},
		{"ran out of memory", assemble(tiny.Int32(60_000)+"\x40\x00"+tiny.Trap, nil)},
		{"trapped: unreachable", assemble(tiny.GrowTable, nil)},
		// The first answer is 0 with one partition and 1 with more, and all others are 0.
		{"must follow from the argument", assemble("\x41\x80\x10\x41\x80\xc0\x00\x28\x02\x00\x41\x01\x4b\x36\x02\x00", nil)},
		{"a name that the sandbox needs", assemble("", map[byte]string{
			2: "\x01" + tiny.Sized("weir_sandbox") + tiny.Sized("refill") + "\x00\x02",
		})},
		{`imports "path_open"`, assemble("", map[byte]string{
			2:  "\x01" + tiny.Sized("wasi_snapshot_preview1") + tiny.Sized("path_open") + "\x00\x00",
			3:  "\x01\x01",
			10: "\x01" + tiny.Sized("\x00\x00\x0b"),
		})},
	} {
		module, err := host.Compile("p", c.wasm)
		if err == nil {
			err = module.Check()
		}
		wantError(t, err, c.words)
	}
	harmless := must(host.Compile("p", assemble(thousandTimes(""), nil)))(t)
	must(0, harmless.Check())(t)
}

func TestDamagedModulesNeverCrashTheHost(t *testing.T) {
	host, random := newHost(t, plugins.Options{}), rand.New(rand.NewPCG(3, 4))
	original := assemble("\x02\x40\x03\x40\x41\x00\x0e\x01\x01\x00\x0b\x0b", map[byte]string{5: "\x01\x00\x01"}) // one page starts sooner
	for range 2000 {
		wasm := slices.Clone(original)
		wasm[8+random.IntN(len(wasm)-8)] = byte(random.Uint32())
		module, err := host.Compile("p", wasm)
		if err == nil {
			err = module.Check()
			module.Close()
		}
		if err != nil {
			wantError(t, err, "")
		}
	}
}

func TestDamagedCacheIsIgnored(t *testing.T) {
	dir, damaged := t.TempDir(), 0
	host := newHost(t, plugins.Options{CacheDir: dir})
	must(host.Compile("p", assemble("", nil)))(t)
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		damaged++
		return os.Truncate(path, 30)
	}))(t)
	if damaged == 0 {
		t.Fatal("nothing was cached")
	}
	must(0, must(host.Compile("p", assemble("", nil)))(t).Check())(t)
}
