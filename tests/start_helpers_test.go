package tests

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

// serveOnFreePorts starts a command line on which nothing but the ports is chosen.
var serveOnFreePorts = []string{"serve", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"}

var readyLine = regexp.MustCompile(`msg=ready kafka=(\S+) admin=(\S+) `)

// A bareNode is the binary run with exactly the given arguments, which the harness would add to.
type bareNode struct {
	*exec.Cmd
	kafka []string
	admin string

	mutex   sync.Mutex
	printed strings.Builder
}

func startBare(t *testing.T, dir string, env []string, args ...string) *bareNode {
	t.Helper()
	binary := harness.Binary(t)
	n := &bareNode{Cmd: proc.Command(harness.Context(t), binary, args...)}
	n.Dir, n.Env, n.Stderr = dir, append(os.Environ(), env...), n
	harness.Must(t, n.Start())
	t.Cleanup(func() {
		_ = n.Wait() // the test's end has killed it, unless it had stopped
		if t.Failed() {
			t.Log(n.log())
		}
	})
	harness.Eventually(t, "the ready line", func() bool {
		return readyLine.MatchString(n.log()) || strings.Contains(n.log(), "weir: ")
	})
	addresses := readyLine.FindStringSubmatch(n.log())
	if addresses == nil {
		t.Fatal("the broker did not start")
	}
	n.kafka, n.admin = strings.Split(addresses[1], ","), addresses[2]
	return n
}

func (n *bareNode) Write(p []byte) (int, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.printed.Write(p)
}

func (n *bareNode) log() string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.printed.String()
}

func (n *bareNode) stopWith(t *testing.T, signal os.Signal) {
	t.Helper()
	harness.Must(t, n.Process.Signal(signal))
	harness.Must(t, n.Wait())
}

// expectNoStart runs the binary, which must fail with one message that has every one of the words.
func expectNoStart(t *testing.T, dir string, args []string, words ...string) {
	t.Helper()
	output, err := harness.Run(t, dir, args...)
	_, message, _ := strings.Cut(output, "weir: ")
	if err == nil || strings.Count(message, "\n") != 1 {
		t.Errorf("weir %v ended with %v, and printed:\n%s", args, err, output)
	}
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("weir %v does not say %q:\n%s", args, word, output)
		}
	}
}

func writeBrokerFile(t *testing.T, dir, text string) (path string) {
	t.Helper()
	path = filepath.Join(dir, "broker.toml")
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// fingerprintTree lists all that is under dir, with sizes and times of change.
func fingerprintTree(t *testing.T, dir string) string {
	t.Helper()
	var listing strings.Builder
	harness.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&listing, path, info.Size(), info.Mode(), info.ModTime())
		}
		return err
	}))
	return listing.String()
}

// advertisedAt returns the address that the listener at address tells clients to use.
func advertisedAt(t *testing.T, address string) string {
	t.Helper()
	broker := harness.Ask[*kmsg.MetadataResponse](t, harness.Dial(t, address), &kmsg.MetadataRequest{Version: 1}).Brokers[0]
	return net.JoinHostPort(broker.Host, fmt.Sprint(broker.Port))
}
