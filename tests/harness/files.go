package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TempFile writes a file in a folder of its own, which is deleted when the test ends.
func TempFile(t testing.TB, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ConfigFile writes the lines to a file for `weir serve --config`.
func ConfigFile(t testing.TB, lines ...string) (path string) {
	t.Helper()
	return TempFile(t, "broker.toml", strings.Join(lines, "\n"))
}

// ReadFile returns all of a file.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return content
}
