package packages

import (
	"bytes"
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := proc.Command(t.Context(), program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
}

// release builds the native archive and installs from a copy of the checkout, and deletes the copy.
func release(t *testing.T) (unpacked, installed string) {
	root, err := proc.Root(t.Context())
	harness.Must(t, err)
	entries, err := os.ReadDir(root)
	harness.Must(t, err)
	clone, home, sources := t.TempDir(), t.TempDir(), []string{"-R"}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && !slices.Contains([]string{"bin", "data", "dist", "examples", "tests"}, name) {
			sources = append(sources, name)
		}
	}
	runIn(t, root, "cp", append(sources, clone)...)
	platform, prefix := runtime.GOOS+"_"+runtime.GOARCH, filepath.Join(home, "my tools")
	// With -trimpath, Go would compile every library again.
	runIn(t, clone, "make", "dist", "install", "VERSION=1.2.3", "PLATFORMS="+platform, "PREFIX="+prefix, "TRIMPATH=")
	name := "weir_1.2.3_" + platform
	runIn(t, home, "tar", "-xzf", filepath.Join(clone, "dist", name+".tar.gz"))
	harness.Must(t, os.RemoveAll(clone))
	return filepath.Join(home, name), filepath.Join(prefix, "bin", "weir")
}

func TestTheArchiveDoesTheMainJobWithoutACheckout(t *testing.T) {
	t.Parallel()
	unpacked, installed := release(t)
	sh := shell{t: t, binary: filepath.Join(unpacked, "weir"), dir: unpacked}
	wantOneStaticBinary(t, sh.binary, installed)
	if version := sh.run("version"); !strings.HasPrefix(version, "weir 1.2.3 go") {
		t.Errorf("the version is %q", version)
	}
	sh.run("config check broker.toml")
	for _, file := range []string{"deploy/systemd/weir.service", "docs/install.md"} {
		_, err := os.Stat(filepath.Join(unpacked, file))
		harness.Must(t, err)
	}

	server, err := proc.Weir{Binary: sh.binary, Dir: t.TempDir(), Args: []string{"--config", filepath.Join(unpacked, "broker.toml")}}.Start(harness.Context(t))
	harness.Must(t, err)
	defer server.Close()
	admin, kafka := sh.with("--admin", server.Admin), sh.with("--broker", server.Addr)
	admin.run("topic create orders 2 partitioner=sticky")
	kafka.given("a:1\nb:1\nc:1\nd:1").run("produce orders -K :")
	admin.run("topic grow orders 7")
	kafka.given("a:2\nb:2\nc:2\nd:2").run("produce orders -K :")

	sh.run("plugin new mine")
	sh.run("plugin build mine")
	sh.run("plugin test mine/mine.wasm --records 100")
	admin.run("plugin load mine/mine.wasm")
	admin.run("topic set orders partitioner=mine")
	kafka.given("a:3\nb:3\nc:3\nd:3").run("produce orders -K :")

	values := map[string]string{}
	for _, line := range strings.Fields(kafka.run("consume orders --group billing -n 12 -K :")) {
		key, value, _ := strings.Cut(line, ":")
		values[key] += value
	}
	for _, key := range []string{"a", "b", "c", "d"} {
		if values[key] != "123" {
			t.Errorf("key %s came in the order %q", key, values[key])
		}
	}
	harness.Must(t, server.Stop())
}

func wantOneStaticBinary(t *testing.T, archived, installed string) {
	build, err := buildinfo.ReadFile(archived)
	harness.Must(t, err)
	if !slices.Contains(build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Errorf("it may need a C library: %v", build.Settings)
	}
	first, err := os.ReadFile(archived)
	harness.Must(t, err)
	second, err := os.ReadFile(installed)
	harness.Must(t, err)
	if !bytes.Equal(first, second) {
		t.Error("`make install` and `make dist` give different binaries")
	}
}
