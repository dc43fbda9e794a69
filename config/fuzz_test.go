package config

import (
	"strings"
	"testing"
)

// FuzzFile checks that any text is either taken, or refused with the file's name.
func FuzzFile(f *testing.F) {
	f.Add(clean)
	f.Add("\ufeff[defaults]\r\n'retention.ms' = '7d'\r\nflush = {param = {ms = 1}}\r\n[[topics]]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := load(t, text, Flags{}); err != nil && !strings.Contains(err.Error(), "broker.toml") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
