package tests

import (
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"weir/tests/harness"
)

func serveWith(args ...string) []string { return slices.Concat(serveOnFreePorts, args) }

func expectPaths(t *testing.T, dir string, present map[string]bool) {
	t.Helper()
	for name, want := range present {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s should exist: %v; but: %v", name, want, err)
		}
	}
}

func TestServeNeedsNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node := startBare(t, dir, nil, serveOnFreePorts...)
	if got := advertisedAt(t, node.kafka[0]); got != node.kafka[0] {
		t.Errorf("%s advertises %s", node.kafka[0], got)
	}
	request, err := http.NewRequestWithContext(harness.Context(t), http.MethodGet, "http://"+node.admin+"/readyz", nil)
	harness.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	harness.Must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("/readyz answers %s", response.Status)
	}
	harness.Must(t, node.Process.Signal(syscall.SIGHUP))
	harness.Eventually(t, "SIGHUP to be logged", func() bool { return strings.Contains(node.log(), "without --config") })
	node.stopWith(t, syscall.SIGINT)
	expectPaths(t, dir, map[string]bool{"data/FORMAT": true})
}

func TestServeWithTheRepositorysFile(t *testing.T) {
	t.Parallel()
	harness.Start(t, "--config", "../broker.toml").CreateTopic("orders", 1)
}

func TestServeTakesListenersAndDirectoriesFromTheFile(t *testing.T) {
	t.Parallel()
	beside, elsewhere := t.TempDir(), t.TempDir()
	file := writeBrokerFile(t, beside, `
		data-dir = "state"
		plugin-dir = "drop"
		admin = "127.0.0.1:0"
		[listeners.inner]
		listen = "127.0.0.1:0"
		[listeners.outer]
		listen = "localhost:0"
		advertise = "weir.invalid:19092"`)
	node := startBare(t, elsewhere, nil, "serve", "--config", file)
	got := []string{advertisedAt(t, node.kafka[0]), advertisedAt(t, node.kafka[1])}
	if !slices.Equal(got, []string{node.kafka[0], "weir.invalid:19092"}) {
		t.Errorf("%v advertise %v", node.kafka, got)
	}
	node.stopWith(t, syscall.SIGTERM)
	expectPaths(t, beside, map[string]bool{"state/FORMAT": true, "drop": true})

	node = startBare(t, elsewhere, nil, "serve", "--config", file, "--data-dir", "flagged", "--advertise", "flag.invalid:1")
	if got := advertisedAt(t, node.kafka[0]); got != "flag.invalid:1" {
		t.Errorf("despite the flag, it advertises %s", got)
	}
	expectPaths(t, elsewhere, map[string]bool{"flagged/FORMAT": true, "state": false, "data": false})
}

func TestServeRefusesAWrongFileBeforeItMakesAnything(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := serveWith("--config", "broker.toml")
	expectNoStart(t, dir, args, "broker.toml", "no such file")
	writeBrokerFile(t, dir, "[topics.orders]\npartitions = 2\nretention.sm = 5\n")
	expectNoStart(t, dir, args, "broker.toml:3: ", `"retention.sm"`, `"retention.ms"`)
	writeBrokerFile(t, dir, "\n[defaults]\n\nsegment.bytes = 'lots'\n")
	expectNoStart(t, dir, args, "broker.toml:4: ", `"lots"`)
	expectPaths(t, dir, map[string]bool{"data": false})
}

func TestServeNamesTheLineOfAWrongPolicy(t *testing.T) {
	t.Parallel()
	for text, words := range map[string][]string{
		"[topics.a]\n[topics.b]\npartitions = 2\npartitioner = 'stiky'":  {"broker.toml:4: ", "stiky", "sticky"},
		"[defaults]\nretention.ms = 1\nflush.policy = 'durabel'":         {"broker.toml:3: ", "durabel", "durable"},
		"[topics.a]\npartitions = 2\nflush.policy = 'sticky'":            {"broker.toml:3: ", "sticky"},
		"[topics.a]\nflush.policy = 'os'\nflush.param.colour = 'red'":    {"broker.toml:3: ", "colour"},
		"[topics.a]\npartitions = 2\npartition.param.field = 'tenant'":   {"broker.toml:3: ", "partitioner"},
		"[broker]\nmax.partitions = 5\n[topics.a]\n\npartitions = 2_000": {"broker.toml:5: ", "max.partitions"},

		"[topics.a]\npartitions = 2\npartitioner = 'sticky'\n'partitions.active' = 3":        {"broker.toml:4: ", "partitions.active"},
		"[topics.a]\nflush.policy = 'interval'\nflush.param.ms = -5":                         {"broker.toml:3: ", "ms must be"},
		"[topics.a]\nflush.policy = 'interval'\nflush.param.bytes = 1\nflush.param.ms = 'x'": {"broker.toml:4: ", "whole number"},
		"[topics.a]\nretention.ms = 1\nmin.insync.replicas = 2":                              {"broker.toml:3: ", "one broker"},
		"[defaults]\nmin.compaction.lag.ms = 9\n[topics.a]\nmax.compaction.lag.ms = 5":       {"broker.toml:4: ", "is above"},
		"[broker]\nmax.groups = 5\ngroup.consumer.max.session.timeout.ms = 5":                {"broker.toml:3: ", "session.timeout.ms"},
	} {
		dir := t.TempDir()
		writeBrokerFile(t, dir, text)
		expectNoStart(t, dir, serveWith("--config", "broker.toml"), words...)
	}
}

func TestServeRefusesWrongFlags(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	expectNoStart(t, dir, serveWith("--datadir", "x"), "--datadir", "weir serve --help")
	expectNoStart(t, dir, serveWith("--data-dir", ""), "--data-dir", "empty")
	expectNoStart(t, dir, serveWith("--advertise", "weir.invalid"), "--advertise", "HOST:PORT")
	expectNoStart(t, dir, serveWith("broker.toml"), "broker.toml")
	expectPaths(t, dir, map[string]bool{"data": false})
}

func TestServeStaysOnLoopbackUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, flag := range []string{"--listen", "--admin"} {
		for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0"} {
			expectNoStart(t, dir, serveWith(flag, address), address, "--allow-anonymous")
		}
	}
	expectPaths(t, dir, map[string]bool{"data": false})

	node := startBare(t, dir, nil, serveWith("--listen", "0.0.0.0:0", "--allow-anonymous")...)
	arrival := strings.Replace(node.kafka[0], "0.0.0.0", "127.0.0.1", 1)
	if got := advertisedAt(t, arrival); got != arrival {
		t.Errorf("a connection to %s is told %s", arrival, got)
	}
}

func TestServeReportsATakenPort(t *testing.T) {
	t.Parallel()
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer taken.Close()
	for _, flag := range []string{"--listen", "--admin"} {
		expectNoStart(t, t.TempDir(), serveWith(flag, taken.Addr().String()), taken.Addr().String(), "in use")
	}
}

func TestServeRefusesADataDirectoryInUse(t *testing.T) {
	t.Parallel()
	first := harness.Start(t)
	same := []string{"serve", "--data-dir", first.DataDir, "--listen", first.Addr, "--admin", first.Admin}
	expectNoStart(t, t.TempDir(), same, first.DataDir, "another")
	expectNoStart(t, t.TempDir(), serveWith("--data-dir", first.DataDir), first.DataDir, "another")
	first.CreateTopic("unharmed", 1)
}

func TestServeLeavesANewerFormatUntouched(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("kept", 3)
	broker.Kill()
	stored, err := os.ReadFile(filepath.Join(broker.DataDir, "FORMAT"))
	harness.Must(t, err)
	version, err := strconv.Atoi(strings.TrimSuffix(string(stored), "\n"))
	harness.Must(t, err)

	// A later layout may have none of today's files, so an otherwise empty directory is tried too.
	for _, dir := range []string{broker.DataDir, t.TempDir()} {
		harness.Must(t, os.WriteFile(filepath.Join(dir, "FORMAT"), fmt.Appendln(nil, version+41), 0o600))
		before := fingerprintTree(t, dir)
		args := serveWith("--data-dir", dir, "--plugin-dir", filepath.Join(dir, "drop"))
		expectNoStart(t, t.TempDir(), args, dir, strconv.Itoa(version+41), "newer")
		if after := fingerprintTree(t, dir); after != before {
			t.Errorf("the directory was\n%s\nand is now\n%s", before, after)
		}
	}

	harness.Must(t, os.WriteFile(filepath.Join(broker.DataDir, "FORMAT"), stored, 0o600))
	broker.Restart()
	expectPartitionCount(t, broker, "kept", 3)
}

func TestServeWritesACPUProfile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	startBare(t, dir, []string{"WEIR_CPU_PROFILE=cpu.prof"}, serveOnFreePorts...).stopWith(t, syscall.SIGTERM)
	file, err := os.Open(filepath.Join(dir, "cpu.prof"))
	harness.Must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	harness.Must(t, err)
	if profile, err := io.ReadAll(unzipped); err != nil || !strings.Contains(string(profile), "nanoseconds") {
		t.Errorf("the profile is not whole: %v", err)
	}
}

func TestVersionCommand(t *testing.T) {
	t.Parallel()
	output, err := harness.Run(t, t.TempDir(), "version")
	if err != nil || !strings.HasPrefix(output, "weir ") || !strings.Contains(output, " go1.") {
		t.Errorf("got %q, %v", output, err)
	}
}
