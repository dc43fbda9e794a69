package node

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"syscall"
)

// profileVariable names the file, if any, that gets a CPU profile of the whole run.
const profileVariable = "WEIR_CPU_PROFILE"

func startProfile() (stop func() error, err error) {
	path := os.Getenv(profileVariable)
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", profileVariable, err)
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}

const minOpenFiles, maxOpenFiles = 16, 1 << 16

// derivedOpenFiles gives data files a quarter of the process's descriptors, and leaves the rest to connections.
func derivedOpenFiles() (int, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 0, fmt.Errorf("reading the limit on open files: %w", err)
	}
	return int(min(max(limit.Cur/4, minOpenFiles), maxOpenFiles)), nil
}
