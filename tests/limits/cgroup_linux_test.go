//go:build memorycap

package limits

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

var capOverride = flag.Int("cap", 0, "the cap in MiB for every trial, in place of the manual's")

// cappedCgroup makes a cgroup without swap, and removes it when the test ends. Under version 1 it lies in the test's
// own. Version 2 allows no such child to a cgroup with processes, so there it lies in the root.
func cappedCgroup(t *testing.T, capMiB int) string {
	t.Helper()
	own, err := os.ReadFile("/proc/self/cgroup")
	harness.Must(t, err)
	bytes := fmt.Sprint(capMiB << 20)
	parent, settings := "/sys/fs/cgroup", map[string]string{"memory.max": bytes, "memory.swap.max": "0"}
	if v1 := regexp.MustCompile(`(?m):memory:(.*)$`).FindSubmatch(own); v1 != nil {
		parent, settings = parent+"/memory"+string(v1[1]), map[string]string{"memory.limit_in_bytes": bytes, "memory.swappiness": "0"}
	}
	dir, err := os.MkdirTemp(parent, "weir-")
	if err != nil {
		t.Fatalf("making a cgroup, which needs root: %v", err)
	}
	t.Cleanup(func() { harness.Must(t, os.Remove(dir)) })
	for name, value := range settings {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(value), 0))
	}
	return dir
}

// startCapped starts a broker on its defaults, which the kernel kills if it passes the cap.
func startCapped(t *testing.T, capMiB int) *proc.Server {
	t.Helper()
	dir := t.TempDir()
	script := filepath.Join(dir, "capped")
	harness.Must(t, os.WriteFile(script, []byte(`#!/bin/sh`+"\n"+`echo $$ >"$CGROUP/cgroup.procs" && exec "$WEIR" "$@"`), 0o700))
	env := []string{"CGROUP=" + cappedCgroup(t, capMiB), "WEIR=" + harness.PlainBinary(t)}
	server, err := proc.Weir{Binary: script, Dir: dir, Env: env}.Start(t.Context())
	harness.Must(t, err)
	t.Cleanup(func() {
		if log := server.Log(); t.Failed() {
			t.Logf("running: %t; the log ends:\n%s", server.Running(), log[max(len(log)-1000, 0):])
		}
		server.Close()
	})
	if !strings.Contains(server.Log(), "memory is capped") {
		t.Fatal("the broker has not noticed its cap")
	}
	return server
}
