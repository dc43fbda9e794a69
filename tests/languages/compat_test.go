//go:build compat

package languages

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/core/policy"
	"weir/plugins"
	"weir/tests/harness"
	"weir/tests/harness/proc"
	"weir/tests/languages/toolchain"
)

var tested = []string{"rust", "c"}

func TestMain(m *testing.M) {
	if err := toolchain.Prepare(context.Background()); err != nil {
		log.Fatal(err)
	}
	stayOffline()
	os.Setenv("CFLAGS", "-Werror -Wshadow -Wconversion")
	harness.Main(m)
}

func TestRustSDK(t *testing.T) {
	t.Parallel()
	author := workspace{t: t, dir: t.TempDir()}
	harness.Must(t, os.CopyFS(author.dir, os.DirFS("../../sdk/rust")))
	wantWords(t, author.run("cargo test"), unitTests["rust"].passed)
	author.lint("rust")
}

func TestModuleInTheABIManual(t *testing.T) {
	t.Parallel()
	harness.Must(t, proc.Need("wat2wasm"))
	_, text, _ := strings.Cut(string(harness.ReadFile(t, "../../docs/plugin-abi.md")), "```wat")
	text, _, _ = strings.Cut(text, "```")
	author := workspace{t: t, dir: t.TempDir()}
	harness.Must(t, os.WriteFile(filepath.Join(author.dir, "mine.wat"), []byte(text), 0o600))
	author.run("wat2wasm mine.wat")
	module := compile(t, harness.ReadFile(t, filepath.Join(author.dir, "mine.wasm")), plugins.Options{})
	harness.Must(t, module.Check())
	flush, err := module.Flush(nil)
	harness.Must(t, err)
	if plan, err := flush.Decide(policy.Unsynced{}); err != nil || plan != (policy.FlushPlan{Wait: true}) {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestBuildSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		language string
		// programs are the scripts that make up the PATH.
		programs map[string]string
		want     string
	}{
		{"go", nil, "go is not on the PATH: install Go"},
		{"rust", nil, "cargo is not on the PATH: install Rust"},
		{"rust", map[string]string{"cargo": "", "rustc": "echo absent"}, "run `rustup target add wasm32-unknown-unknown`"},
		{"c", nil, "clang is not on the PATH: on Debian"},
		{"c", map[string]string{"clang": "echo x86-64"}, "this clang cannot build WebAssembly"},
		{"c", map[string]string{"clang": `[ $# = 1 ] && echo wasm32 || echo wasm-ld`}, "wasm-ld is not on the PATH: on Debian"},
	} {
		author, path := newProject(t, "flush", c.language), t.TempDir()
		for name, script := range c.programs {
			// A shell writes it: a file that this process has open for writing cannot be run.
			write := author.command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, filepath.Join(path, name), script)
			harness.Must(t, write.Run())
		}
		build := author.command("weir", "plugin", "build")
		build.Env = append(build.Env, "PATH="+path)
		if output, err := build.CombinedOutput(); err == nil || !strings.Contains(string(output), c.want) {
			t.Errorf("%s with %v: %v: %s", c.language, c.programs, err, output)
		}
	}
}
