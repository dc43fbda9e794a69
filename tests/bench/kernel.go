package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// cpuTime is the user and system time of all of a process's threads, past and present. It reads the process's CPU
// clock, which counts nanoseconds where /proc counts hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var now unix.Timespec
	// This is the id that clock_getcpuclockid(3) gives on Linux.
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now); err != nil {
		return 0, fmt.Errorf("reading the CPU clock of process %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// procField returns the value of the first "name: value" line in a file of /proc.
func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}

func procBytes(path, name string) (uint64, error) {
	value, err := procField(path, name)
	if err != nil {
		return 0, err
	}
	var kibibytes uint64
	_, err = fmt.Sscanf(value, "%d kB", &kibibytes)
	return kibibytes << 10, err
}

func residentBytes(pid int) (float64, error) {
	resident, err := procBytes(fmt.Sprintf("/proc/%d/status", pid), "VmRSS")
	return float64(resident), err
}

// anonymousBytes is the resident memory that no file backs: the heap, with its garbage, and the stacks.
func anonymousBytes(pid int) (float64, error) {
	resident, err := procBytes(fmt.Sprintf("/proc/%d/status", pid), "RssAnon")
	return float64(resident), err
}

// mappedBytes is how much of its address space a process has mapped from the files that are now in a folder.
func mappedBytes(pid int, dir string) (total float64, err error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for line := range strings.Lines(string(maps)) {
		if err == nil && strings.Contains(line, dir+"/") && !strings.HasSuffix(line, "(deleted)\n") {
			var from, to uint64
			_, err = fmt.Sscanf(line, "%x-%x", &from, &to)
			total += float64(to - from)
		}
	}
	return total, err
}

func openFiles(pid int) (int, error) {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return len(descriptors), err
}

func describeHardware() (string, error) {
	memory, err := procBytes("/proc/meminfo", "MemTotal")
	if err != nil {
		return "", err
	}
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return "", err
	}
	model, err := procField("/proc/cpuinfo", "model name")
	if err != nil {
		model = runtime.GOARCH // ARM kernels name no model
	}
	return fmt.Sprintf("%d CPUs (%s), %s of memory, Linux %s, %s", runtime.NumCPU(), model,
		humanize.IBytes(memory), unix.ByteSliceToString(system.Release[:]), runtime.Version()), nil
}

// recyclePages writes and deletes a file, so that the page cache next grows into pages that were freed a moment ago.
// On a virtual machine, pages that have long been idle cost several times as much to write to.
func recyclePages(dir string, size int64) error {
	file, err := os.CreateTemp(dir, "pages-")
	if err != nil {
		return err
	}
	chunk := make([]byte, 1<<20)
	for written := int64(0); written < size && err == nil; written += int64(len(chunk)) {
		_, err = file.Write(chunk)
	}
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// ageAtMost is an upper bound on how long a process has run. The kernel gives both times in hundredths of a second.
func ageAtMost(pid int) (time.Duration, error) {
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	uptime, uptimeErr := os.ReadFile("/proc/uptime")
	if err := errors.Join(statErr, uptimeErr); err != nil {
		return 0, err
	}
	const startField = 19 // counted from the end of the name, which may hold spaces
	afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])
	var began, now float64
	if _, err := fmt.Sscan(strings.Fields(afterName)[startField]+" "+string(uptime), &began, &now); err != nil {
		return 0, err
	}
	return time.Duration((now - began/100 + 0.01) * float64(time.Second)), nil
}
