package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"weir/sdk"
)

// sdkFolder holds a project's copy of the SDK.
const sdkFolder = "sdk"

// language is what differs between toolchains.
type language struct {
	name string
	// marker is the file that shows a project to be in this language, and pluginName finds the plugin's name in it.
	marker     string
	pluginName *regexp.Regexp
	// sdk returns the files of the project's sdkFolder.
	sdk func() (files, error)
	// compile writes the module, or says what to install.
	compile func(ctx context.Context, b build) error
}

// languages has C last, because a project in any language may have a Makefile.
var languages = []language{golang, rust, clang}

// sdkIn returns the sdk function of a language whose SDK is a folder of its own.
func sdkIn(folder string) func() (files, error) {
	return func() (files, error) {
		content := files{}
		return content, content.add(sdk.Source, folder, func(path string) string { return path })
	}
}

// build is one run of a toolchain.
type build struct {
	dir string
	// module is the name of the file to write in dir.
	module string
	output io.Writer
}

// Build compiles the project in dir, and returns the path of its module. The toolchain prints to output.
// A project that has no copy of the SDK gets one.
func Build(ctx context.Context, dir string, output io.Writer) (string, error) {
	for _, lang := range languages {
		path := filepath.Join(dir, lang.marker)
		marker, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		name := lang.pluginName.FindSubmatch(marker)
		if name == nil {
			return "", fmt.Errorf("%s does not name a plugin, as the one that `weir plugin new NAME` writes does", path)
		}
		if err := lang.restoreSDK(filepath.Join(dir, sdkFolder)); err != nil {
			return "", err
		}
		b := build{dir: dir, module: string(name[1]) + ".wasm", output: output}
		if err := lang.compile(ctx, b); err != nil {
			return "", err
		}
		return filepath.Join(dir, b.module), nil
	}
	return "", fmt.Errorf("there is no plugin project in %q: go to one, or make one with `weir plugin new NAME`", dir)
}

func (l language) restoreSDK(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content, err := l.sdk()
	if err != nil {
		return err
	}
	return content.fill(dir)
}

// need says what to do if a program is missing.
func need(program, remedy string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is not on the PATH: %s", filepath.Base(program), remedy)
	}
	return nil
}

func (b build) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = b.dir, b.output
	return cmd
}

// ask returns what a toolchain says of itself.
func (b build) ask(ctx context.Context, program string, args ...string) (string, error) {
	answer, err := b.command(ctx, program, args...).Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(answer)), nil
}

// runCompiler returns what the compiler writes to its standard output.
func runCompiler(cmd *exec.Cmd) ([]byte, error) {
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("the plugin does not compile (%s: %w)", cmd.Args[0], err)
	}
	return printed, nil
}
