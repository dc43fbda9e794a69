package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

var clang = language{
	name:       "c",
	marker:     "Makefile",
	pluginName: regexp.MustCompile(`(?m)^PLUGIN\s*:?=\s*([\w-]+)`),
	sdk:        sdkIn("c"),
	compile:    clangCompile,
}

const installClang = "on Debian or Ubuntu, run `apt-get install clang lld`; " +
	"on macOS, run `brew install llvm lld` and put \"$(brew --prefix llvm)/bin\" first on the PATH"

var clangFlags = []string{
	"--target=wasm32", "-std=c11", "-Wall", "-Wextra", "-nostdlib", "-nostdlibinc", "-I" + sdkFolder,
	"-mbulk-memory", "-msign-ext", "-mnontrapping-fptoint",
	// Given -O2 itself, clang would run any wasm-opt that it finds, which drops the names that a stack shows.
	"-flto", "-Xclang", "-O2",
	// A callback that is not inlined gets its argument through memory, with bounds checks.
	"-Wl,-mllvm,-inline-threshold=1000",
	// A stack that comes first traps when it overflows, rather than overwriting static variables.
	"-Wl,--no-entry,--stack-first,-z,stack-size=1048576",
}

// clangCompile builds every C file of the project but its tests. CFLAGS adds to the flags.
func clangCompile(ctx context.Context, b build) error {
	if err := checkClang(ctx, b); err != nil {
		return err
	}
	args := slices.Concat(clangFlags, strings.Fields(os.Getenv("CFLAGS")), []string{"-o", "./" + b.module})
	for _, pattern := range []string{"*.c", sdkFolder + "/*.c"} {
		sources, _ := fs.Glob(os.DirFS(b.dir), pattern) // the pattern is well formed
		for _, source := range sources {
			if !strings.HasSuffix(source, "_test.c") {
				args = append(args, "./"+source)
			}
		}
	}
	_, err := runCompiler(b.command(ctx, "clang", args...))
	return err
}

func checkClang(ctx context.Context, b build) error {
	if err := need("clang", installClang); err != nil {
		return err
	}
	targets, err := b.ask(ctx, "clang", "--print-targets")
	if err != nil {
		return err
	}
	if !strings.Contains(targets, "wasm32") {
		return errors.New("this clang cannot build WebAssembly: " + installClang)
	}
	linker, err := b.ask(ctx, "clang", "--target=wasm32", "-print-prog-name=wasm-ld")
	if err != nil {
		return err
	}
	return need(linker, installClang)
}
