package harness

import (
	"regexp"
	"strings"
	"testing"

	"weir/tests/harness/proc"
)

// SASLListener is the section of a configuration file for a listener that asks for a password.
const SASLListener = "[listeners.sasl]\nlisten = \"127.0.0.1:0\"\nauthentication = \"sasl\"\n"

// StartSecured starts a broker with the administrator "root". Its file has the given top, then a listener without
// authentication, which is at Addr, and then the further listeners.
func StartSecured(t testing.TB, password, top, listeners string) *Broker {
	t.Helper()
	b := Start(t, "--config", ConfigFile(t, top, "[listeners.open]", `listen = "127.0.0.1:0"`, listeners))
	b.FurtherListeners(1)
	b.Stop()
	add := proc.Command(Context(t), Binary(t), "user", "add", "root", "--admin", "--data-dir", b.DataDir)
	add.Env, add.Stdin = []string{RaceOptions}, strings.NewReader(password+"\n")
	if output, err := add.CombinedOutput(); err != nil {
		t.Fatalf("adding the administrator: %v\n%s", err, output)
	}
	b.Restart()
	return b
}

// FurtherListeners waits for the broker's first, second or later start, and returns its Kafka addresses after Addr.
func (b *Broker) FurtherListeners(start int) []string {
	b.t.Helper()
	var lines [][]string
	Eventually(b.t, "the broker logs its addresses", func() bool {
		lines = regexp.MustCompile(`msg=ready kafka=(\S+) `).FindAllStringSubmatch(b.Log(), -1)
		return len(lines) >= start
	})
	return strings.Split(lines[start-1][1], ",")[1:]
}
