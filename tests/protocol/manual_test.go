// Package protocol tests, through the wire, what the comparison with Apache Kafka cannot.
package protocol

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var update = flag.Bool("update", false, "rewrite the table of APIs in the manual")

// kafkaSpelling turns kmsg's names for APIs into Kafka's.
var kafkaSpelling = strings.NewReplacer("ID", "Id", "ACL", "Acl", "SASL", "Sasl", "SCRAM", "Scram", "PartitionAssignments", "PartitionReassignments")

func TestManualListsTheAdvertisedAPIs(t *testing.T) {
	t.Parallel()
	const path, marker = "../../docs/compatibility.md", "-update -->\n"
	page, err := os.ReadFile(path)
	harness.Must(t, err)
	written, _, _ := strings.Cut(string(page), marker)
	want := written + marker + "\n| Key | API | Versions |\n| --- | --- | --- |\n"
	for _, api := range harness.Ask[*kmsg.ApiVersionsResponse](t, harness.Dial(t, harness.Start(t).Addr), &kmsg.ApiVersionsRequest{}).ApiKeys {
		versions := fmt.Sprint(api.MinVersion)
		if api.MaxVersion > api.MinVersion {
			versions += fmt.Sprint(" to ", api.MaxVersion)
		}
		want += fmt.Sprintf("| %d | %s | %s |\n", api.ApiKey, kafkaSpelling.Replace(kmsg.NameForKey(api.ApiKey)), versions)
	}
	if *update {
		harness.Must(t, os.WriteFile(path, []byte(want), 0o600))
	} else if string(page) != want {
		t.Error("the table of APIs is out of date: run go test ./tests/protocol -run TestManual -update")
	}
}
