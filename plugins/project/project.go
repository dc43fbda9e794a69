// Package project writes and builds the projects of plugin authors. A project carries its own copy of the SDK, so it
// builds anywhere, with no network.
package project

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"weir/core/catalog"
	"weir/core/policy"
	"weir/plugins/bundled"
)

// templates has a folder for each language, which holds a folder for each kind and one of the files that they share.
// The suffix .tmpl keeps toolchains from taking them for Weir's own.
//
//go:embed all:templates
var templates embed.FS

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// New writes a project into the folder name, which it makes in parent.
func New(parent, name string, kind policy.Kind, languageName string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot name a plugin: start with a letter, and use up to 64 letters, digits, '_' and '-'", name)
	}
	if _, taken := bundled.All()[name]; taken || name == catalog.NoPartitioner {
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
	return content.fill(dir)
}

// files are contents by slash-separated path.
type files map[string][]byte

// fill writes the files into the new folder dir, or removes it.
func (f files) fill(dir string) error {
	for file, data := range f {
		target := filepath.Join(dir, filepath.FromSlash(file))
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.WriteFile(target, data, 0o666)); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return nil
}

// add reads the files below root that rename gives a path.
func (f files) add(source fs.FS, root string, rename func(path string) string) error {
	return fs.WalkDir(source, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target := rename(strings.TrimPrefix(path, root+"/")); target != "" {
			f[target], err = fs.ReadFile(source, path)
		}
		return err
	})
}

var kinds = []string{string(policy.KindPartitioner), string(policy.KindFlush), string(policy.KindRetention)}

func scaffold(name, kind, languageName string) (files, error) {
	index := slices.IndexFunc(languages, func(l language) bool { return l.name == languageName })
	if index < 0 {
		return nil, fmt.Errorf("there is no template in %q: --lang can be go, rust or c", languageName)
	}
	if !slices.Contains(kinds, kind) {
		return nil, fmt.Errorf("there is no template for %q: --kind can be %s", kind, strings.Join(kinds, ", "))
	}
	content := files{}
	for _, folder := range []string{"common", kind} {
		root := path.Join("templates", languageName, folder)
		if err := content.add(templates, root, func(file string) string { return strings.TrimSuffix(file, ".tmpl") }); err != nil {
			return nil, err
		}
	}
	for file, text := range content {
		content[file] = bytes.ReplaceAll(text, []byte("{{name}}"), []byte(name))
	}
	sdk, err := languages[index].sdk()
	for file, data := range sdk {
		content[path.Join(sdkFolder, file)] = data
	}
	return content, err
}
