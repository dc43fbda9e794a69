package tests

import (
	"testing"

	"golang.org/x/sys/unix"

	"weir/tests/harness"
)

func TestServeExitsAfterAFailedWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node := startBare(t, dir, nil, serveWith("--config", writeBrokerFile(t, dir, "[topics.doomed]"))...)
	conn := harness.Dial(t, node.kafka[0])
	harness.Must(t, produceBare(conn, "doomed"))
	// With a file size limit of 0, every write to a file fails.
	harness.Must(t, unix.Prlimit(node.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil))
	if produceBare(conn, "doomed") == nil {
		t.Error("a record that could not be written was acknowledged")
	}
	if err := node.Wait(); node.ProcessState.ExitCode() != 1 {
		t.Errorf("the broker ended with %v", err)
	}
	expectLogLine(t, node.log(), "weir: ", "file too large")
}

func TestServeDerivesOpenFilesFromItsLimit(t *testing.T) {
	t.Parallel()
	broker := harness.StartWith(t, harness.Options{OpenFiles: 400})
	admin := broker.Kadm()
	metadata, err := admin.BrokerMetadata(harness.Context(t))
	harness.Must(t, err)
	resources, err := admin.DescribeBrokerConfigs(harness.Context(t), metadata.Controller)
	harness.Must(t, err)
	values := map[string]string{}
	for _, config := range resources[0].Configs {
		values[config.Key] = config.MaybeValue()
	}
	if got := values["max.open.files"]; got != "100" {
		t.Errorf("max.open.files is %q under a limit of 400", got)
	}
}
