package project

import (
	"context"
	"os"
	"regexp"
	"strings"

	"weir/sdk"
)

var golang = language{
	name:       "go",
	marker:     "go.mod",
	pluginName: regexp.MustCompile(`(?m)^module\s+"?(?:\S*/)?([\w.-]+)`),
	sdk:        goSDK,
	compile:    goCompile,
}

func goSDK() (files, error) {
	content := files{"go.mod": []byte("module weir/sdk\n\ngo 1.24\n")}
	return content, content.add(sdk.Source, ".", func(path string) string {
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path == "source.go" {
			return ""
		}
		return path
	})
}

// goCompile leaves out paths and version control, so that the same source gives the same hash wherever it is built.
func goCompile(ctx context.Context, b build) error {
	if err := need("go", "install Go 1.24 or later from https://go.dev/dl"); err != nil {
		return err
	}
	cmd := b.command(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", "./"+b.module, ".")
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off")
	_, err := runCompiler(cmd)
	return err
}
