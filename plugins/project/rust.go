package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

var rust = language{
	name:       "rust",
	marker:     "Cargo.toml",
	pluginName: regexp.MustCompile(`(?ms)^\[package\].*?^\s*name\s*=\s*["']([\w-]+)["']`),
	sdk:        sdkIn("rust"),
	compile:    rustCompile,
}

const (
	rustTarget    = "wasm32-unknown-unknown"
	addRustTarget = "run `rustup target add " + rustTarget + "`"
)

func rustCompile(ctx context.Context, b build) error {
	if err := checkRust(ctx, b); err != nil {
		return err
	}
	// The linker writes the names that a stack shows, and rustc would have it leave them mangled.
	messages, err := runCompiler(b.command(ctx, "cargo", "rustc", "--quiet", "--lib", "--release", "--target", rustTarget,
		"--message-format=json-render-diagnostics", "--", "-C", "link-arg=--demangle"))
	if err != nil {
		return err
	}
	artifact := lastModule(messages)
	if artifact == "" {
		return errors.New(`cargo wrote no module: Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
	}
	wasm, err := os.ReadFile(artifact)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.dir, b.module), wasm, 0o666)
}

func checkRust(ctx context.Context, b build) error {
	for _, program := range []string{"cargo", "rustc"} {
		if err := need(program, "install Rust 1.82 or later from https://rustup.rs, and "+addRustTarget); err != nil {
			return err
		}
	}
	libraries, err := b.ask(ctx, "rustc", "--print", "target-libdir", "--target", rustTarget)
	if err != nil {
		return err
	}
	if _, err := os.Stat(libraries); errors.Is(err, fs.ErrNotExist) {
		return errors.New("this Rust cannot build WebAssembly: " + addRustTarget)
	}
	return nil
}

// lastModule finds the module among cargo's messages, since its settings may put the target folder anywhere.
func lastModule(messages []byte) (path string) {
	for line := range bytes.Lines(messages) {
		var message struct{ Filenames []string }
		_ = json.Unmarshal(line, &message) // a procedural macro may print anything
		for _, file := range message.Filenames {
			if filepath.Ext(file) == ".wasm" {
				path = file
			}
		}
	}
	return path
}
