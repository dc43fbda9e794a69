// Package project writes and builds the projects of plugin authors. A project carries its own copy of the SDK, so it
// builds anywhere, with no network.
package project

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"weir/core/policy"
	"weir/plugins/bundled"
)

// templates has a folder for each language, with the files of every project and a folder for each kind.
// The suffix .tmpl keeps toolchains from taking them for Weir's own.
//
//go:embed all:templates
var templates embed.FS

// language is what differs between toolchains.
type language struct {
	// marker is a file that only this language's projects have.
	marker string
	// install says how to get the toolchain.
	install string
	// sdk returns the files of the project's sdk folder.
	sdk func() (files, error)
	// name returns the plugin's name, given the marker's content.
	name func(marker []byte) string
	// compile returns the command that writes output when it runs in the project.
	compile func(ctx context.Context, output string) *exec.Cmd
}

var languages = map[string]language{"go": golang}

// files are contents by slash-separated path.
type files map[string][]byte

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// New writes a project into the folder name, which it makes in parent.
func New(parent, name string, kind policy.Kind, languageName string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot name a plugin: start with a letter, and use up to 64 letters, digits, '_' and '-'", name)
	}
	if _, taken := bundled.All()[name]; taken || name == "none" {
		return fmt.Errorf("the name %s is reserved: choose another", name)
	}
	content, err := scaffold(name, string(kind), languageName)
	if err != nil {
		return err
	}
	dir := filepath.Join(parent, name)
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists: choose another name, or move it away", dir)
	} else if err != nil {
		return err
	}
	for file, data := range content {
		target := filepath.Join(dir, filepath.FromSlash(file))
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.WriteFile(target, data, 0o666)); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return nil
}

func scaffold(name, kind, languageName string) (files, error) {
	lang, known := languages[languageName]
	if !known {
		return nil, fmt.Errorf("there is no template in %q: --lang can be %s",
			languageName, strings.Join(slices.Sorted(maps.Keys(languages)), ", "))
	}
	root := "templates/" + languageName
	if kinds := folders(root); !slices.Contains(kinds, kind) {
		return nil, fmt.Errorf("there is no template for %q: --kind can be %s", kind, strings.Join(kinds, ", "))
	}
	content, err := lang.sdk()
	if err != nil {
		return nil, err
	}
	for _, dir := range []string{root, root + "/" + kind} {
		found, _ := fs.Glob(templates, dir+"/*.tmpl") // the pattern is well formed
		for _, file := range found {
			text, err := templates.ReadFile(file)
			if err != nil {
				return nil, err
			}
			content[strings.TrimSuffix(path.Base(file), ".tmpl")] = bytes.ReplaceAll(text, []byte("{{name}}"), []byte(name))
		}
	}
	return content, nil
}

func folders(dir string) (names []string) {
	entries, _ := templates.ReadDir(dir) // every language has a folder
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Build compiles the project in dir, and returns the path of its module. The toolchain prints to output.
func Build(ctx context.Context, dir string, output io.Writer) (string, error) {
	for _, lang := range languages {
		marker, err := os.ReadFile(filepath.Join(dir, lang.marker))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		name := lang.name(marker)
		if name == "" {
			return "", fmt.Errorf("%s does not name the plugin", filepath.Join(dir, lang.marker))
		}
		cmd := lang.compile(ctx, "./"+name+".wasm")
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
		if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
			return "", fmt.Errorf("%s is not on the PATH: %s", cmd.Args[0], lang.install)
		} else if err != nil {
			return "", fmt.Errorf("the plugin does not compile (%s: %w)", cmd.Args[0], err)
		}
		return filepath.Join(dir, name+".wasm"), nil
	}
	return "", fmt.Errorf("there is no plugin project in %q: go to one, or make one with `weir plugin new NAME`", dir)
}
