package plugins_test

import (
	"encoding/binary"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/plugins"
)

func sized(content string) string {
	return string(binary.AppendUvarint(nil, uint64(len(content)))) + content
}

// assemble makes a partitioner that runs code before it answers Place with the i32s at address 2048.
// Sections replace the module's own by id.
func assemble(code string, sections map[byte]string) []byte {
	describe := "\x20\x00\x45\x04\x40\x42\x10\x0f\x0b"                                  // operation 0: the 16 bytes at address 0
	configure := "\x20\x00\x41\x01\x46\x04\x40\x42\x00\x0f\x0b"                         // operation 1: nothing
	place := "\x42\x80\x10\x42\x20\x86\x41\x88\xc0\x00\x35\x02\x00\x42\x04\x7e\x84\x0b" // 2048<<32 | 4*count
	own := map[byte]string{
		1:  "\x03\x60\x01\x7f\x01\x7f\x60\x02\x7f\x7f\x01\x7e\x60\x00\x00",
		3:  "\x03\x00\x01\x02",
		4:  "\x01\x70\x00\x01",
		5:  "\x01\x00\x10",
		7:  "\x03" + sized("memory") + "\x02\x00" + sized("weir_v1_buffer") + "\x00\x00" + sized("weir_v1_call") + "\x00\x01",
		10: "\x03" + sized("\x00\x41\x80\xc0\x00\x0b") + sized("\x00"+describe+configure+"\x10\x02"+place) + sized("\x00"+code+"\x0b"),
		11: "\x01\x00\x41\x00\x0b" + sized("\x01"),
	}
	wasm := "\x00asm\x01\x00\x00\x00"
	for id := range byte(12) {
		if content := sections[id]; content != "" {
			own[id] = content
		}
		if own[id] != "" {
			wasm += string(id) + sized(own[id])
		}
	}
	return []byte(wasm)
}

func TestHostileModules(t *testing.T) {
	const forever = "\x03\x40\x0c\x00\x0b"
	thousandTimes := func(body string) string { // counts at address 64
		return "\x03\x40" + body + "\x41\xc0\x00\x41\xc0\x00\x28\x02\x00\x41\x01\x6a\x36\x02\x00" +
			"\x41\xc0\x00\x28\x02\x00\x41\xe8\x07\x70\x0d\x00\x0b"
	}
	host := newHost(t, plugins.Options{})
	for _, c := range []struct {
		words string
		wasm  []byte
	}{
		{"not a WebAssembly module", []byte("text")},
		{"cut short", assemble("", nil)[:40]},
		{"cut short", assemble("", map[byte]string{11: "\xff\xff\xff\xff\x0f"})},
		{"larger than the limit", make([]byte, plugins.MaxModuleBytes+1)},
		{"does not export weir_v1_call", assemble("", map[byte]string{7: "\x00"})},
		{"not valid WebAssembly", assemble("\x42\x01\x24\x00", nil)}, // would set the fuel
		{"instruction 0xfd", assemble("\xfd\x0c", nil)},
		{"instruction 0x12", assemble("\x12\x02", nil)},
		{"KiB of memory", assemble("", map[byte]string{5: "\x01\x00\x80\x10"})},
		{"a table of", assemble("", map[byte]string{4: "\x01\x70\x00\xff\xff\x7f"})},
		{"while starting", assemble(forever, map[byte]string{8: "\x02"})},
		{"ran out of fuel", assemble(forever, nil)},
		{"ran out of fuel", assemble(thousandTimes("\x41\x80\x80\x04\x41\x00\x41\x80\x80\x20\xfc\x0b\x00"), nil)},
		{"ran out of fuel", assemble(thousandTimes(strings.Repeat("\x41\x01\x41\x01\x6e\x1a", 20_000)), nil)},
		{"ran out of stack", assemble("\x10\x02", nil)},
		{"ran out of memory", assemble("\x03\x40\x41\x10\x40\x00\x41\x7f\x47\x0d\x00\x0b\x00", nil)},
		{"trapped: unreachable", assemble("\xd0\x70\x41\xc0\x9a\x0c\xfc\x0f\x00\x41\x7f\x46\x04\x40\x00\x0b", nil)}, // if table.grow fails
		// The first answer is 0 with one partition and 1 with more, and all others are 0.
		{"must follow from the argument", assemble("\x41\x80\x10\x41\x80\xc0\x00\x28\x02\x00\x41\x01\x4b\x36\x02\x00", nil)},
		{`imports "path_open"`, assemble("", map[byte]string{
			2:  "\x01" + sized("wasi_snapshot_preview1") + sized("path_open") + "\x00\x00",
			3:  "\x01\x01",
			10: "\x01" + sized("\x00\x00\x0b"),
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
	original := assemble("\x02\x40\x03\x40\x41\x00\x0e\x01\x01\x00\x0b\x0b", nil)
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
