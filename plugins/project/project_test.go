package project_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/core/policy"
	"weir/plugins/project"
)

func TestNewRefusesAndWritesNothing(t *testing.T) {
	parent := t.TempDir()
	if err := os.Mkdir(filepath.Join(parent, "taken"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, kind, language, words string }{
		{"../up", "flush", "go", "cannot name a plugin"},
		{"sticky", "flush", "go", "reserved"},
		{"taken", "flush", "go", "already exists"},
		{"mine", "common", "go", "--kind can be partitioner, flush, retention"},
		{"mine", "flush", "zig", "--lang can be go, rust or c"},
	} {
		if err := project.New(parent, c.name, policy.Kind(c.kind), c.language); !strings.Contains(fmt.Sprint(err), c.words) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if written, _ := filepath.Glob(filepath.Join(parent, "*", "*")); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}

func TestBuildLeavesOtherFoldersAlone(t *testing.T) {
	for file, words := range map[string]string{"notes.txt": "no plugin project", "Makefile": "does not name a plugin"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, file), []byte("all:\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := project.Build(t.Context(), dir, io.Discard)
		if entries, _ := os.ReadDir(dir); !strings.Contains(fmt.Sprint(err), words) || len(entries) != 1 {
			t.Errorf("beside %s: %v, and the folder holds %v", file, err, entries)
		}
	}
}
