package proc

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// KafkaVersion is the release of Apache Kafka that Weir is compared with.
const KafkaVersion = "4.4.0"

// KafkaNeverFenced is a property that keeps Kafka's controller from giving up its broker on a starved machine.
const KafkaNeverFenced = "broker.session.timeout.ms=600000"

//go:embed kafka-pom.xml
var kafkaPOM []byte

// serverFlags are the JVM flags that kafka-server-start.sh uses by default.
var serverFlags = []string{
	"-Xmx1G", "-Xms1G", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20",
	"-XX:InitiatingHeapOccupancyPercent=35", "-XX:+ExplicitGCInvokesConcurrent",
	"-XX:MaxInlineLevel=15", "-Djava.awt.headless=true",
}

// toolFlags make a short-lived JVM start sooner.
var toolFlags = []string{"-Xmx512M", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// Need returns an error that names each of the programs that is not on PATH.
func Need(programs ...string) error {
	missing := slices.DeleteFunc(slices.Clone(programs), func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	if len(missing) > 0 {
		return fmt.Errorf("not on PATH: %s; docs/testing.md says what to install", strings.Join(missing, ", "))
	}
	return nil
}

// Kafka is a copy of Apache Kafka's jars.
type Kafka struct {
	Classpath string
	// MoreListeners are for Start, each as NAME://HOST:PORT.
	MoreListeners []string
}

// FetchKafka returns the copy in the checkout's .cache folder, which Maven
// fills the first time.
func FetchKafka(ctx context.Context) (Kafka, error) {
	return FetchJars(ctx, "kafka-"+KafkaVersion, kafkaPOM)
}

// FetchJars is FetchKafka for the jars that another pom names. It sets the pom's kafka.version.
func FetchJars(ctx context.Context, name string, pom []byte) (Kafka, error) {
	jars, err := Cached(ctx, name, func(into string) error {
		file := into + ".xml"
		if err := os.WriteFile(file, pom, 0o600); err != nil {
			return err
		}
		root, err := Root(ctx)
		if err != nil {
			return err
		}
		// Two Mavens that download the same file into the user's repository can spoil it.
		return locked(filepath.Join(root, ".cache", "maven.lock"), func() error {
			return Run(ctx, "mvn", "--batch-mode", "--quiet", "--update-snapshots", "--file", file, "dependency:copy-dependencies",
				"-Dkafka.version="+KafkaVersion, "-DoutputDirectory="+into)
		})
	})
	if err != nil {
		return Kafka{}, err
	}
	return Kafka{Classpath: filepath.Join(jars, "*")}, Need("java")
}

// Tool returns the command that runs a class, such as org.apache.kafka.tools.TopicCommand.
func (k Kafka) Tool(ctx context.Context, class string, args ...string) *exec.Cmd {
	return Command(ctx, "java", slices.Concat(toolFlags, []string{"-cp", k.Classpath, class}, args)...)
}

// Start runs one broker on free ports, with its data and log in the empty
// folder dir, and returns once it serves. Each property is NAME=VALUE.
func (k Kafka) Start(ctx context.Context, dir string, properties ...string) (server *Server, err error) {
	file := filepath.Join(dir, "server.properties")
	s := &Server{
		name:    "Apache Kafka",
		DataDir: filepath.Join(dir, "data"),
		logPath: filepath.Join(dir, "kafka.log"),
		command: slices.Concat([]string{"java"}, serverFlags, []string{"-cp", k.Classpath, "kafka.Kafka", file}),
	}
	defer s.closeOn(&err)
	if s.Addr, err = s.claimPort(); err != nil {
		return nil, err
	}
	controller, err := s.claimPort()
	if err != nil {
		return nil, err
	}
	lines := append(k.singleBroker(s, controller), properties...)
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}
	format := k.Tool(ctx, "kafka.tools.StorageTool", "format", "--config", file, "--cluster-id", "weir-tests-apache-kafk")
	if output, err := format.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("formatting Apache Kafka's storage: %w\n%s", err, output)
	}
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// singleBroker is the least that Kafka must be told to run alone.
func (k Kafka) singleBroker(s *Server, controller string) []string {
	return []string{
		"node.id=1",
		"process.roles=broker,controller",
		"log.dirs=" + s.DataDir,
		"listeners=" + strings.Join(append([]string{"PLAINTEXT://" + s.Addr, "CONTROLLER://" + controller}, k.MoreListeners...), ","),
		"controller.listener.names=CONTROLLER",
		"controller.quorum.voters=1@" + controller,
		"offsets.topic.replication.factor=1",
		"transaction.state.log.min.isr=1",
		"transaction.state.log.replication.factor=1",
	}
}
