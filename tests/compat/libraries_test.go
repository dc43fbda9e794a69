//go:build compat

package compat

import (
	"os"
	"os/exec"
	"testing"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/kafkago"
	"weir/tests/harness/driver/remote"
	"weir/tests/harness/order"
	"weir/tests/harness/proc"
	"weir/tests/harness/scenario"
)

// serve runs a program that serves jobs until the test ends.
func serve(t *testing.T, cmd *exec.Cmd) *remote.Program {
	t.Helper()
	program, err := remote.Start(cmd)
	harness.Must(t, err)
	t.Cleanup(func() { logIfFailed(t, program.Close()) })
	return program
}

// logIfFailed prints the end of a program's output.
func logIfFailed(t *testing.T, output string) {
	t.Helper()
	if t.Failed() {
		t.Logf("the program's output:\n%s", output[max(0, len(output)-16<<10):])
	}
}

func javaProgram(t *testing.T, class string, args ...string) *exec.Cmd {
	t.Helper()
	programs, err := javaPrograms()
	harness.Must(t, err)
	cmd := programs.Tool(t.Context(), class, args...)
	// A JVM that is killed leaves behind the native libraries that it unpacked.
	cmd.Env = append(os.Environ(), "JDK_JAVA_OPTIONS=-Djava.io.tmpdir="+t.TempDir())
	return cmd
}

func java(t *testing.T) driver.Driver {
	t.Helper()
	return serve(t, javaProgram(t, "Jobs")).Driver("java", driver.MinusOne)
}

func python(library string, noOffset int64) func(*testing.T) driver.Driver {
	return func(t *testing.T) driver.Driver {
		t.Helper()
		interpreter, err := pythonInterpreter()
		harness.Must(t, err)
		return serve(t, proc.Command(t.Context(), interpreter, "-B", "testdata/python/serve.py", library)).Driver(library, noOffset)
	}
}

func kafkajs(t *testing.T) driver.Driver {
	t.Helper()
	const script = "testdata/node/jobs.js"
	harness.Must(t, proc.Run(t.Context(), "node", "--check", script))
	modules, err := installKafkajs(t.Context())
	harness.Must(t, err)
	cmd := proc.Command(t.Context(), "node", script)
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules)
	client := serve(t, cmd).Driver("kafkajs", driver.FarNegative)
	client.Lacks, client.Terse = []string{"snappy", "lz4", "zstd"}, true
	return client
}

// TestKafkaGoOnItsDefaults sends keys round robin, unacknowledged. Routing must still give each key one partition.
func TestKafkaGoOnItsDefaults(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	for topic, want := range map[string]struct {
		setting string
		places  int
	}{"plain": {scenario.Unrouted, 4 * 25}, "routed": {scenario.Routed, 25}} {
		broker.CreateTopic(topic, 4, want.setting)
		records := new(order.Checker).Rounds(order.Keys("key", 25), 16)
		harness.Must(t, kafkago.ProduceOnDefaults(harness.Context(t), produceJob(broker.Addr, topic, records)))
		harness.Eventually(t, "the records to be stored", func() bool { return len(broker.Stored(topic)) == len(records) })
		places := map[driver.Placed]bool{}
		for _, record := range broker.Stored(topic) {
			places[driver.Placed{Record: order.Record{Key: string(record.Key)}, Partition: record.Partition}] = true
		}
		if len(places) != want.places {
			t.Errorf("on the %s topic, 25 keys lie in %d places, want %d", topic, len(places), want.places)
		}
	}
}

func produceJob(addr, topic string, records []order.Record) driver.ProduceJob {
	return driver.ProduceJob{Topic: driver.Topic{Addr: addr, Name: topic}, Records: records}
}
