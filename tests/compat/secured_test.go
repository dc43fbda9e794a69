//go:build compat

package compat

import (
	"fmt"
	"strings"
	"testing"

	"weir/protocol/admin"
	"weir/tests/harness"
	"weir/tests/harness/proc"
)

const securedPassword = "open-sesame"

// TestLogins has Kafka's tools make the user alice, with rights and a quota, and other clients log in as her.
func TestLogins(t *testing.T) {
	t.Parallel()
	broker := harness.StartSecured(t, securedPassword, "[broker]\ngroup.initial.rebalance.delay.ms = 0", harness.SASLListener)
	addr := broker.FurtherListeners(2)[0]
	for _, name := range []string{"team.kcat", "team.python", "other"} {
		_, err := admin.Client{Addr: broker.Admin, User: "root", Password: securedPassword}.CreateTopic(harness.Context(t), admin.NewTopic{Name: name, Partitions: 1})
		harness.Must(t, err)
	}
	asRoot := "BROKER --command-config " + harness.TempFile(t, "root.properties", "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\n"+
		`sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="root" password="`+securedPassword+`";`)
	alice := asRoot + " --entity-type users --entity-name alice"
	runTools(t, addr, "", []toolRun{
		{"ConfigCommand", fmt.Sprintf("%s --alter --add-config SCRAM-SHA-256=[password=%[2]s],SCRAM-SHA-512=[iterations=8192,password=%[2]s]", alice, securedPassword), `Completed`},
		{"ConfigCommand", alice + " --alter --add-config producer_byte_rate=1048576", `Completed`},
		{"ConfigCommand", alice + " --describe", `(?s)producer_byte_rate=1048576.*SCRAM-SHA-512=iterations=8192`},
		{"AclCommand", asRoot + " --add --allow-principal User:alice --producer --consumer --topic team. --group team. --resource-pattern-type prefixed", `Adding ACLs`},
		{"AclCommand", asRoot + " --list --topic team.kcat --resource-pattern-type match", `name=team\., patternType=PREFIXED(?s:.*)User:alice, host=\*, operation=WRITE, permissionType=ALLOW`},
	})

	t.Run("kcat", func(t *testing.T) { checkKcatLogin(t, addr) })
	interpreter, err := pythonInterpreter()
	harness.Must(t, err)
	output, err := run(proc.Command(harness.Context(t), interpreter, "-B", "testdata/python/log_in.py", addr, "alice", securedPassword, "team.python"))
	if harness.Must(t, err); !strings.Contains(output, "PLAIN\nSCRAM-SHA-256\nSCRAM-SHA-512\nlibrdkafka SCRAM-SHA-256\nlibrdkafka SCRAM-SHA-512\n") {
		t.Errorf("the group read %q", output)
	}
}

// checkKcatLogin leaves SCRAM to confluent-kafka, since the system's librdkafka may be too old for it.
func checkKcatLogin(t *testing.T, addr string) {
	kcatWith := func(password, args string) (string, error) {
		cmd := proc.Command(harness.Context(t), "kcat", strings.Fields(fmt.Sprintf(
			"-b %s -X security.protocol=sasl_plaintext -X sasl.mechanism=PLAIN -X sasl.username=alice -X sasl.password=%s %s", addr, password, args))...)
		cmd.Stdin = strings.NewReader("hello\n")
		return run(cmd)
	}
	_, err := kcatWith(securedPassword, "-P -t team.kcat")
	harness.Must(t, err)
	output, err := kcatWith(securedPassword, "-q -c 1 -X auto.offset.reset=earliest -G team.kcat team.kcat")
	if harness.Must(t, err); !strings.Contains(output, "hello\n") {
		t.Errorf("the group read %q", output)
	}
	for password, want := range map[string]string{securedPassword: "Topic authorization failed", "wrong": "the password is wrong"} {
		if _, err := kcatWith(password, "-P -t other"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
