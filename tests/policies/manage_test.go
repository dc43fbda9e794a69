package policies

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/core/broker"
	"weir/protocol/admin"
	"weir/tests/harness"
)

// saltOf finds out which version of salted routes a topic of 16 partitions.
func (s served) saltOf(topic string) int {
	s.t.Helper()
	_, before := s.Bounds(topic)
	s.mustProduce(topic, 1, "k")
	_, after := s.Bounds(topic)
	for partition := range after {
		if after[partition] > before[partition] {
			return partition - len("k")
		}
	}
	s.t.Fatal("the record went nowhere")
	return 0
}

// current returns the hash of a plugin's current version, or "".
func (s served) current(name string) string {
	all, err := s.admin.Plugins(harness.Context(s.t))
	harness.Must(s.t, err)
	for _, p := range all {
		if p.Name == name && p.Current {
			return p.Hash
		}
	}
	return ""
}

func TestRollbackPinsAndRemoval(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	first := decode[admin.Plugin](t, s.run("plugin", "load", writeFile(t, t.TempDir(), "mine.wasm", salted(1)), "--json")).Hash
	contains(t, s.refused("plugin", "rollback", "mine"), "no earlier version")
	second, third := s.load("mine", salted(2)), s.load("mine", salted(3))
	s.CreateTopic("follows", 16, "partitioner=mine")
	s.CreateTopic("pinned", 16, "partitioner=mine@"+second[:8])
	salts := func() [2]int { return [2]int{s.saltOf("follows"), s.saltOf("pinned")} }
	equal(t, "the salts", salts(), [2]int{3, 2})

	contains(t, s.run("plugin", "rollback", "mine"), "Rolled back to mine@"+second[:12], "follows, pinned")
	equal(t, "the second rollback", decode[admin.Plugin](t, s.run("plugin", "rollback", "mine", "--json")).Hash, first)
	s.Kill()
	s = s.restart()
	equal(t, "the salts after two rollbacks", salts(), [2]int{1, 2})
	contains(t, s.refused("plugin", "rollback", "mine"), "no earlier version")
	contains(t, s.run("plugin", "list"), "interval", "bundled", first[:12], second[:12])
	versions := decode[[]broker.PluginListing](t, s.run("plugin", "list", "mine", "--json"))
	if len(versions) != 3 || !versions[0].Current || versions[0].Topics[0] != "follows" || !versions[1].RolledBack {
		t.Errorf("the versions are %+v", versions)
	}
	s.run("plugin", "rollback", "mine@"+third[:8])
	equal(t, "the salts after a rollback by hash", salts(), [2]int{3, 2})

	contains(t, s.refused("plugin", "remove", "mine"), "topic follows has partitioner=mine", "topic pinned has")
	contains(t, s.refused("plugin", "remove", "mine@"+second[:8]), "topic pinned has")
	contains(t, s.refused("plugin", "remove", "mine@"+third[:8]), "current version")
	contains(t, s.refused("plugin", "remove", "mine@"), "neither NAME nor NAME@HASH")
	contains(t, s.refused("plugin", "remove", "sticky"), "bundled")
	contains(t, s.run("plugin", "remove", "mine@"+first[:8]), "Removed 1 version")
	s.run("topic", "set", "follows", "partitioner=sticky")
	s.run("topic", "delete", "pinned")
	s.run("topic", "set", "--defaults", "partitioner=mine")
	contains(t, s.refused("plugin", "remove", "mine"), "the default for topics has partitioner=mine")
	s.run("topic", "unset", "--defaults", "partitioner")
	equal(t, "versions removed", len(decode[admin.Removal](t, s.run("plugin", "remove", "mine", "--json")).Hashes), 2)
	contains(t, s.refused("topic", "set", "follows", "partitioner=mine"), "there is no partitioner plugin")
	files, err := os.ReadDir(filepath.Join(s.DataDir, "modules"))
	harness.Must(t, err)
	equal(t, "stored modules", len(files), 0)
}

func TestAPinOutlivesTheKeptVersions(t *testing.T) {
	r := newRig(t, 1)
	r.load("mine", flushing(1, false, ""))
	pinned := r.Plugins(r.session)
	r.create("t", "flush.policy=mine@"+pinned[len(pinned)-1].Hash)
	for version := range 40 {
		r.load("mine", flushing(0, true, strings.Repeat("\x01", version)))
	}
	r.open(r.disk.Kill())
	equal(t, "versions kept", len(r.Plugins(r.session))-len(r.host.Bundled()), 17)
	equal(t, "syncs before the acknowledgement", r.syncsDuring(func() { harness.Must(t, r.produce("t", 1, 10)) }), 0)
}

func TestARestartDoesNotReplayThePluginDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, harness.Options{Args: []string{"--plugin-dir", dir}})
	drop := func(name string, wasm []byte) string {
		before := s.current(name)
		writeFile(t, dir, name+".wasm", wasm)
		harness.Eventually(t, "the file is loaded", func() bool { return s.current(name) != before })
		return s.current(name)
	}
	first := drop("back", salted(1))
	second := drop("back", salted(2))
	drop("gone", salted(3))
	drop("replaced", salted(4))
	s.run("plugin", "rollback", "back")
	s.run("plugin", "remove", "gone")
	uploaded := s.load("replaced", salted(5))
	state := func() [3]string { return [3]string{s.current("back"), s.current("gone"), s.current("replaced")} }

	for salt, stop := range []func(){s.Kill, s.Stop} { // from the journal, and from a checkpoint
		stop()
		s = s.restart()
		drop("zz-last", salted(salt)) // so the watcher has been through the rest
		equal(t, "the versions after a restart", state(), [3]string{first, "", uploaded})
	}
	equal(t, "the version of a file that is dropped again", drop("back", salted(2)), second)
	s.Stop()
	writeFile(t, dir, "gone.wasm", salted(6))
	if s = s.restart(); s.current("gone") == "" {
		t.Error("a removed plugin's file has changed, and is not loaded")
	}
}
