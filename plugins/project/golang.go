package project

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"weir/sdk"
)

var golang = language{
	marker:  "go.mod",
	install: "install Go 1.24 or later from https://go.dev/dl",
	sdk:     goSDK,
	name:    goName,
	compile: goCompile,
}

func goSDK() (files, error) {
	content := files{"sdk/go.mod": []byte("module weir/sdk\n\ngo 1.24\n")}
	err := fs.WalkDir(sdk.Source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == "source.go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		content["sdk/"+path], err = sdk.Source.ReadFile(path)
		return err
	})
	return content, err
}

var lastOfModulePath = regexp.MustCompile(`(?m)^module\s+"?(?:\S*/)?([\w.-]+)`)

func goName(goMod []byte) string {
	if match := lastOfModulePath.FindSubmatch(goMod); match != nil {
		return string(match[1])
	}
	return ""
}

// goCompile leaves out paths and version control, so that the same source gives the same hash wherever it is built.
func goCompile(ctx context.Context, output string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", output, ".")
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off")
	return cmd
}
