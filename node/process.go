package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime/pprof"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"weir/core/catalog"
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

// heedMemoryCap has the collector keep the heap within the process's cgroup, unless GOMEMLIMIT is set. Left alone, it
// lets garbage grow as large as what is in use. The rest of the cap is for plugins and the kernel's buffers.
func heedMemoryCap(logger *slog.Logger) {
	if limit, err := memlimit.SetGoMemLimitWithOpts(memlimit.WithRatio(0.8)); limit > 0 {
		logger.Info("memory is capped", "heap_mib", limit>>20)
	} else if err != nil {
		logger.Debug("no memory cap is known", "cause", err)
	}
}

const (
	minOpenFiles, maxOpenFiles = 16, 1 << 16
	maxConnections             = 1 << 15
	// maxSpareDescriptors are for the journal, the files in use, the listeners and HTTP, which may take half.
	maxSpareDescriptors = 512
)

// shareDescriptors fills in the limits that were left to ulimit -n. Data files get a quarter of it, up to a quarter is
// spare, and connections get the rest, so that they can never keep the broker from opening a file.
func shareDescriptors(limits *catalog.Limits) (httpConnections int, err error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 0, fmt.Errorf("reading the limit on open files: %w", err)
	}
	all := int(min(limit.Cur, math.MaxInt32))
	limits.OpenFiles = cmp.Or(limits.OpenFiles, min(max(all/4, minOpenFiles), maxOpenFiles))
	spare := min(all/4, maxSpareDescriptors)
	room := all - limits.OpenFiles - spare
	if room < max(limits.MaxConnections, 1) {
		return 0, fmt.Errorf("`ulimit -n` is %d, which leaves room for %d connections beside %d data files: raise it, or lower max.connections or max.open.files",
			all, max(room, 0), limits.OpenFiles)
	}
	limits.MaxConnections = cmp.Or(limits.MaxConnections, min(room, maxConnections))
	return spare / 2, nil
}
