// Package toolchain provides the compilers that the tests and the benchmark of plugins use beside Go.
package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"weir/tests/harness/proc"
)

// rustVersion is fixed, so that a new release of clippy cannot fail the checks.
const rustVersion = "1.96.0"

// Prepare checks that C can be built, and puts a Rust that can build WebAssembly first on this process's PATH.
// It installs that into .cache the first time.
func Prepare(ctx context.Context) error {
	if err := proc.Need("clang", "wasm-ld", "cc", "make"); err != nil {
		return err
	}
	root, err := proc.Root(ctx)
	if err != nil {
		return err
	}
	prefix := filepath.Join(root, ".cache", "rust-"+rustVersion)
	installed := filepath.Join(prefix, "installed")
	if _, err := os.Stat(installed); err != nil {
		if err := proc.Retry(ctx, func() error { return installRust(ctx, prefix) }); err != nil {
			return err
		}
		if err := os.WriteFile(installed, nil, 0o600); err != nil {
			return err
		}
	}
	return os.Setenv("PATH", filepath.Join(prefix, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func installRust(ctx context.Context, prefix string) error {
	if err := proc.Need("micromamba"); err != nil {
		return fmt.Errorf("installing Rust into %s: %w", prefix, err)
	}
	if err := os.RemoveAll(prefix); err != nil { // what an interrupted run left
		return err
	}
	output, err := proc.Command(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge",
		"rust="+rustVersion, "rust-std-wasm32-unknown-unknown="+rustVersion).CombinedOutput()
	if err != nil {
		return fmt.Errorf("installing Rust into %s: %w\n%s", prefix, err, output)
	}
	return nil
}
