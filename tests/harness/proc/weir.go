package proc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Root returns the folder of the checkout that holds the working directory.
func Root(ctx context.Context) (string, error) {
	output, err := Command(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "weir").Output()
	if err != nil {
		return "", fmt.Errorf("finding Weir's checkout (run this from inside it): %w", err)
	}
	return strings.TrimSpace(string(output)), nil
}

// BuildWeir builds the weir binary into dir and returns its path.
func BuildWeir(ctx context.Context, dir string, race bool) (string, error) {
	binary := filepath.Join(dir, "weir")
	cgo := "CGO_ENABLED=0"
	if race {
		binary, cgo = binary+"-race", "CGO_ENABLED=1"
	}
	cmd := Command(ctx, "go", "build", fmt.Sprint("-race=", race), "-o", binary, "weir/cmd/weir")
	cmd.Env = append(os.Environ(), cgo)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weir: %w\n%s", err, output)
	}
	return binary, nil
}

// Weir says how to run `weir serve`.
type Weir struct {
	Binary    string
	Dir       string   // an existing folder for its data and its log
	Args      []string // further arguments
	Env       []string // further environment variables, as NAME=VALUE
	OpenFiles int      // the soft and hard limit on open files; 0 inherits them
}

// Start runs Weir on free ports and returns once it serves.
func (w Weir) Start(ctx context.Context) (server *Server, err error) {
	s := &Server{
		name:    "weir",
		DataDir: filepath.Join(w.Dir, "data"),
		logPath: filepath.Join(w.Dir, "weir.log"),
		env:     w.Env,
	}
	defer s.closeOn(&err)
	if s.Addr, err = s.claimPort(); err != nil {
		return nil, err
	}
	if s.Admin, err = s.claimPort(); err != nil {
		return nil, err
	}
	if w.OpenFiles > 0 {
		s.command = []string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, w.OpenFiles), "sh"}
	}
	serve := []string{w.Binary, "serve", "--data-dir", s.DataDir, "--listen", s.Addr, "--admin", s.Admin}
	s.command = slices.Concat(s.command, serve, w.Args)
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) closeOn(err *error) {
	if *err != nil {
		s.Close()
	}
}
