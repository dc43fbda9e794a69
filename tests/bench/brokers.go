package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"weir/tests/harness/proc"
)

const (
	kafkaName = "kafka"
	weirName  = "weir"
)

// promptDeletion makes Kafka remove a deleted topic's files soon. By default it does so a minute later, which would
// fill the disk and fall into someone's timed run. Without any delay it would look for them every millisecond, and be
// charged for that.
var promptDeletion = []string{"log.segment.delete.delay.ms=500", "log.initial.task.delay.ms=0"}

// broker is a running Kafka or Weir.
type broker struct {
	*proc.Server
	name    string
	dir     string
	tls     *tlsListener // nil unless the launcher was asked for one
	crowded bool         // with the partitions that the row metadata leaves
}

// launcher starts brokers, each in a folder of its own under dir.
type launcher struct {
	dir        string
	weirBinary string
	kafka      proc.Kafka
	addsTLS    bool
}

// withTLS returns a launcher whose brokers have a TLS listener too, if one is wanted.
func (l launcher) withTLS(wanted bool) launcher {
	l.addsTLS = wanted
	return l
}

func newLauncher(ctx context.Context, dir string, names []string) (l launcher, err error) {
	l.dir = dir
	if slices.Contains(names, weirName) {
		if l.weirBinary, err = proc.BuildWeir(ctx, dir, false); err != nil {
			return l, err
		}
	}
	if slices.Contains(names, kafkaName) {
		l.kafka, err = proc.FetchKafka(ctx)
	}
	return l, err
}

// start runs the named broker on an empty data directory. Weir takes its environment and file limit from weir.
// Properties are broker settings that both have, each NAME=NUMBER.
func (l launcher) start(ctx context.Context, name string, weir proc.Weir, properties ...string) (*broker, error) {
	dir, err := os.MkdirTemp(l.dir, name+"-")
	if err != nil {
		return nil, err
	}
	b := &broker{name: name, dir: dir}
	if l.addsTLS {
		if b.tls, err = newTLSListener(dir); err != nil {
			return nil, err
		}
	}
	if name == kafkaName {
		b.Server, err = l.startKafka(ctx, b, properties)
	} else {
		b.Server, err = l.startWeir(ctx, b, weir, properties)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (l launcher) startKafka(ctx context.Context, b *broker, properties []string) (*proc.Server, error) {
	if b.tls != nil {
		secure, err := b.tls.kafkaProperties()
		if err != nil {
			return nil, err
		}
		l.kafka.MoreListeners, properties = []string{"SSL://" + b.tls.addr}, slices.Concat(properties, secure)
	}
	return l.kafka.Start(ctx, b.dir, slices.Concat(promptDeletion, properties)...)
}

func (l launcher) startWeir(ctx context.Context, b *broker, weir proc.Weir, properties []string) (*proc.Server, error) {
	if b.tls != nil {
		properties = slices.Concat(properties, b.tls.weirSections())
	}
	file := filepath.Join(b.dir, "broker.toml")
	if err := os.WriteFile(file, []byte("[broker]\n"+strings.Join(properties, "\n")), 0o600); err != nil {
		return nil, err
	}
	weir.Binary, weir.Dir, weir.Args = l.weirBinary, b.dir, append(weir.Args, "--config", file)
	return weir.Start(ctx)
}

// loadScaffold makes the stock partitioner and loads it, with the commands that a user would type.
func (l launcher) loadScaffold(ctx context.Context, b *broker) error {
	project := filepath.Join(b.dir, scaffoldName)
	for _, step := range []struct {
		dir  string
		args []string
	}{
		{b.dir, []string{"plugin", "new", scaffoldName, "--kind", "partitioner", "--lang", "go"}},
		{project, []string{"plugin", "build"}},
		{project, []string{"plugin", "load", scaffoldName + ".wasm", "--admin", b.Admin}},
	} {
		command := proc.Command(ctx, l.weirBinary, step.args...)
		command.Dir = step.dir
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("weir plugin %s: %w\n%s", step.args[1], err, output)
		}
	}
	return nil
}

// discard kills the broker and deletes its files.
func (b *broker) discard() {
	b.Close()
	if b.tls != nil {
		b.tls.release()
	}
	if err := os.RemoveAll(b.dir); err != nil {
		progress("%v", err)
	}
}

// blame names the broker in err, with the end of its log.
func (b *broker) blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	log := b.Log()
	return fmt.Errorf("%s: %w\n%s", b.name, err, log[max(0, len(log)-2000):])
}

// awaitIdle returns when none of the brokers has used more than a twentieth of a core for a fifth of a second.
func awaitIdle(brokers ...*broker) error { return awaitIdleFor(200*time.Millisecond, brokers...) }

func awaitIdleFor(window time.Duration, brokers ...*broker) error {
	const idleShare = 20
	last := make([]time.Duration, len(brokers))
	for deadline := time.Now().Add(proc.Patience); time.Now().Before(deadline); time.Sleep(window) {
		idle := true
		for i, b := range brokers {
			used, err := cpuTime(b.PID())
			if err != nil {
				return err
			}
			idle = idle && last[i] > 0 && used-last[i] < window/idleShare
			last[i] = used
		}
		if idle {
			return nil
		}
	}
	return fmt.Errorf("a broker is still busy after %v without load", proc.Patience)
}

// awaitRemoved returns when the data directory has no folder named after the topic, as Kafka names its partitions.
func (b *broker) awaitRemoved(t topic) error {
	for deadline := time.Now().Add(proc.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		left, err := fs.Glob(os.DirFS(b.DataDir), t.name+"-*")
		if err != nil || len(left) == 0 {
			return err
		}
	}
	return fmt.Errorf("the files of topic %s are still there %v after its deletion", t.name, proc.Patience)
}
