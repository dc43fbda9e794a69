package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/tests/harness/proc"
)

// runtimeTraces has Go's runtime log each collection, and list its goroutines at an interval.
func runtimeTraces(interval time.Duration) string {
	return fmt.Sprintf("GODEBUG=gctrace=1,scheddetail=1,schedtrace=%d", max(interval.Milliseconds(), 1))
}

var (
	residentKiB = regexp.MustCompile(`RssAnon:\s*(\d+) kB`)
	liveHeapMiB = regexp.MustCompile(`\d+->\d+->(\d+) MB`)
	// Status 6 is a goroutine that has ended.
	liveGoroutine = regexp.MustCompile(`G\d+: status=[^6]`)
)

// A gauge is flat if it grows by no more than a tenth, plus its slack.
var gauges = [...]struct {
	name  string
	slack int
}{{"resident MiB", 16}, {"live heap MiB", 4}, {"descriptors", 8}, {"goroutines", 12}}

// samples holds each gauge's values over one life of the broker.
type samples [len(gauges)][]int

func (s *samples) take(server *proc.Server) error {
	process := fmt.Sprintf("/proc/%d/", server.PID())
	status, statusErr := os.ReadFile(process + "status")
	descriptors, descriptorsErr := os.ReadDir(process + "fd")
	resident, residentErr := lastNumber(residentKiB, string(status))
	log := server.Log()
	heap, heapErr := lastNumber(liveHeapMiB, log)
	goroutines, goroutinesErr := countGoroutines(log)
	for i, value := range []int{resident >> 10, heap, len(descriptors), goroutines} {
		s[i] = append(s[i], value)
	}
	return errors.Join(statusErr, descriptorsErr, residentErr, heapErr, goroutinesErr)
}

func lastNumber(pattern *regexp.Regexp, text string) (int, error) {
	matches := pattern.FindAllStringSubmatch(text, -1)
	if matches == nil {
		return 0, fmt.Errorf("nothing matches %s", pattern)
	}
	return strconv.Atoi(matches[len(matches)-1][1])
}

// countGoroutines reads the last list but one, since the last may be half written.
func countGoroutines(log string) (int, error) {
	if lists := strings.Split(log, "SCHED "); len(lists) > 2 {
		if count := len(liveGoroutine.FindAllString(lists[len(lists)-2], -1)); count > 0 {
			return count, nil
		}
	}
	return 0, errors.New("the broker's log has no list of goroutines")
}

// judge compares the medians of the second quarter and the last. The first is for warming up.
func (s *samples) judge() error {
	var failures []error
	fmt.Printf("\nMedians in each quarter of the last life, from %d samples:\n", len(s[0]))
	for i, gauge := range gauges {
		var medians [4]int
		for quarter := range medians {
			sorted := slices.Sorted(slices.Values(s[i][len(s[i])*quarter/4 : len(s[i])*(quarter+1)/4]))
			medians[quarter] = sorted[len(sorted)/2]
		}
		fmt.Printf("%-14s %5d\n", gauge.name, medians)
		if early, late := medians[1], medians[3]; late > early+early/10+gauge.slack {
			failures = append(failures, fmt.Errorf("%s grew from %d to %d", gauge.name, early, late))
		}
	}
	return errors.Join(failures...)
}
