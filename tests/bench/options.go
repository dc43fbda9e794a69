package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxRunMebibytes keeps sequence numbers from wrapping, and the disk in use under 10 GB.
const maxRunMebibytes = 4096

type options struct {
	only, brokers             []string
	rounds                    int
	runTime, warm             time.Duration
	runBytes                  int64
	crowd                     int
	homes                     []int    // the numbers of keys to measure a table of homes with
	wasmFlush                 []string // the workloads to run under a WASM flush policy
	cores                     []string // the workloads in which to find the serial share
	growth                    bool
	chartPath                 string
	results                   []string // the files to draw it from
	changes                   shape
	dir, jsonPath, profileDir string
}

func (o options) runs(broker string) bool { return slices.Contains(o.brokers, broker) }

func (o options) wants(r row) bool { return slices.Contains(o.only, r.Name) }

func parseOptions(args []string) (o options, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	only := flags.String("only", strings.Join(groupNames, ","), "the rows to measure, or groups of them; or growth, which measures Weir alone")
	brokers := flags.String("brokers", kafkaName+","+weirName, "the brokers to measure")
	flags.IntVar(&o.rounds, "rounds", 3, "timed runs of each broker; the median counts")
	seconds := flags.Float64("seconds", 1.5, "the longest that a run lasts")
	mebibytes := flags.Int64("mib", 1024, "the most MiB that a run produces")
	flags.DurationVar(&o.warm, "warm", 20*time.Second, "the longest that Kafka is warmed for a workload; three times that for the first")
	flags.IntVar(&o.crowd, "crowd", 10_000, "Kafka's partitions in the crowded rows, where Weir gets ten times as many; also the idle connections, and ten times the waiting consumers and the groups")
	flags.Func("homes", "instead of comparing brokers, measure a table of homes with each of these numbers of keys", o.parseHomes)
	flags.Func("wasm-flush", "instead of comparing brokers, run these workloads under the flush policy os, native and as WASM", func(list string) error {
		o.wasmFlush = strings.Split(list, ",")
		return checkNames("-wasm-flush", o.wasmFlush, unsyncedNames())
	})
	flags.Func("cores", "instead of comparing brokers, profile Weir in these workloads and give the share of its work done under shared locks", func(list string) error {
		o.cores = strings.Split(list, ",")
		return checkNames("-cores", o.cores, producingNames())
	})
	flags.StringVar(&o.chartPath, "chart", "", "instead of measuring, draw this SVG file from the -json files named after the flags, and print their table")
	flags.IntVar(&o.changes.ValueBytes, "size", 0, "override the bytes in a record's value")
	flags.IntVar(&o.changes.Records, "records", 0, "override the records in a batch")
	flags.IntVar(&o.changes.Batches, "batches", 0, "override the batches in a request")
	flags.IntVar(&o.changes.Partitions, "partitions", 0, "override the partitions")
	flags.IntVar(&o.changes.Connections, "connections", 0, "override the connections")
	flags.IntVar(&o.changes.Keys, "keys", 0, "override the number of distinct keys")
	flags.StringVar(&o.changes.Codec, "codec", "", "override the codec: none, gzip, snappy, lz4 or zstd")
	flags.StringVar(&o.dir, "dir", "", "a folder on the disk to measure (default: .cache in the checkout)")
	flags.StringVar(&o.jsonPath, "json", "", "also write every run's figures to this file")
	flags.StringVar(&o.profileDir, "profile", "", "write Weir's CPU profile of each workload into this folder")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	named := strings.Split(*only, ",")
	o.only, o.brokers = rowNames(named...), slices.Compact(slices.Sorted(strings.SplitSeq(*brokers, ",")))
	if o.growth = *only == growthName; o.growth {
		named = nil
	}
	if o.growth || len(o.homes) > 0 || len(o.wasmFlush) > 0 || len(o.cores) > 0 {
		o.brokers = []string{weirName}
	}
	o.runTime, o.runBytes = time.Duration(*seconds*float64(time.Second)), *mebibytes<<20
	o.results = flags.Args()

	switch c := o.changes; {
	case o.chartPath != "" && flags.NArg() == 0:
		return o, errors.New("-chart needs the files that -json wrote, after the flags")
	case o.chartPath == "" && flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: name rows with -only", flags.Arg(0))
	case o.rounds < 1 || o.runTime <= 0 || o.crowd < 1:
		return o, errors.New("-rounds, -seconds and -crowd must be above 0")
	case *mebibytes < 1 || *mebibytes > maxRunMebibytes:
		return o, fmt.Errorf("-mib must be from 1 to %d", maxRunMebibytes)
	case min(c.ValueBytes, c.Records, c.Batches, c.Partitions, c.Connections, c.Keys) < 0:
		return o, errors.New("-size, -records, -batches, -partitions, -connections and -keys cannot be negative")
	}
	return o, errors.Join(
		checkNames("-only", named, slices.Concat(groupNames, rowNames(groupNames...))),
		checkNames("-brokers", o.brokers, []string{kafkaName, weirName}),
		checkNames("-codec", []string{cmp.Or(o.changes.Codec, "none")}, slices.Sorted(maps.Keys(codecs))),
	)
}

func (o *options) parseHomes(list string) error {
	o.homes = nil
	for text := range strings.SplitSeq(list, ",") {
		keys, err := strconv.Atoi(text)
		if err != nil || keys < fewestHomes || keys > mostHomes {
			return fmt.Errorf("%q is not a number from %d to %d", text, fewestHomes, mostHomes)
		}
		o.homes = append(o.homes, keys)
	}
	return nil
}

func checkNames(flagName string, given, valid []string) error {
	for _, name := range given {
		if !slices.Contains(valid, name) {
			return fmt.Errorf("%s: %q is not one of %s", flagName, name, strings.Join(valid, ", "))
		}
	}
	return nil
}
