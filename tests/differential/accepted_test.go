//go:build compat

package differential

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

type difference struct {
	api               kmsg.Key
	path, weir, kafka string
}

// acceptance lets a difference pass that docs/compatibility.md lists under id. Its pattern is matched against the
// difference in the form "PATH: WEIR, KAFKA".
type acceptance struct {
	id      string
	api     kmsg.Key
	pattern *regexp.Regexp
}

func accept(id string, api kmsg.Key, pattern string) acceptance {
	return acceptance{id, api, regexp.MustCompile(pattern)}
}

var acceptances = []acceptance{
	accept("apis", kmsg.ApiVersions, `^\.(ApiKeys|SupportedFeatures|FinalizedFeatures)`),
	accept("settings", kmsg.CreateTopics, `\.Configs\[.*: (absent, .*|.*, absent)$`),
	accept("settings", kmsg.CreateTopics, `\.Configs\[(min.insync.replicas\]\.Source|(file.delete.delay.ms|index.interval.bytes|\w+.replication.throttled.replicas)\]\.Value)`),
	accept("settings", kmsg.DescribeConfigs, `\.Configs\[min.insync.replicas\]\.Source`),
	accept("telemetry", kmsg.GetTelemetrySubscriptions, `^\.(SubscriptionID|AcceptedCompressionTypes|PushIntervalMillis|RequestedMetrics)`),
	accept("quorum", kmsg.DescribeQuorum, `\.(LogEndOffset|HighWatermark|LeaderEpoch):|\.Listeners\[`),
	accept("producer-list", kmsg.DescribeProducers, `transactions.*(: absent, |LastSequence: \d+, -1$|ProducerEpoch: )`),
	accept("producer-list", kmsg.DescribeProducers, `CoordinatorEpoch: 0, -1$`),
	accept("heartbeat-interval", kmsg.ConsumerGroupHeartbeat, `^\.HeartbeatIntervalMillis: [1-9]\d{1,3}, 5000$`),
	accept("repeated-assignment", kmsg.ConsumerGroupHeartbeat, `^\.Assignment: absent, null$`),
	accept("several-faults", kmsg.AlterConfigs, `missing\]\.ErrorCode: UNKNOWN_TOPIC_OR_PARTITION, INVALID_(CONFIG|REQUEST)$`),
	accept("several-faults", kmsg.IncrementalAlterConfigs, `missing\]\.ErrorCode: UNKNOWN_TOPIC_OR_PARTITION, INVALID_(CONFIG|REQUEST)$`),
	accept("several-faults", kmsg.IncrementalAlterConfigs, `\.ErrorCode: INVALID_CONFIG, INVALID_REQUEST$`),
	accept("several-faults", kmsg.Produce, `\.ErrorCode: INVALID_REQUIRED_ACKS, UNKNOWN_TOPIC_OR_PARTITION$`),
	accept("validated-id", kmsg.CreateTopics, `\.TopicID: \[0( 0){15}\], \[`),
	accept("staged-group", kmsg.TxnOffsetCommit, `\.ErrorCode: ILLEGAL_GENERATION, UNKNOWN_MEMBER_ID$`),
	accept("retry-time", kmsg.Produce, `\.LogAppendTime: false, true$`),
}

func (d difference) accepted() bool {
	text := d.path + ": " + d.weir + ", " + d.kafka
	return slices.ContainsFunc(acceptances, func(a acceptance) bool { return a.api == d.api && a.pattern.MatchString(text) })
}

func isListed(t *testing.T, id string) bool {
	t.Helper()
	page, err := os.ReadFile("../../docs/compatibility.md")
	harness.Must(t, err)
	return strings.Contains(string(page), "\n| `"+id+"` |")
}

func TestAcceptedDifferencesAreInTheManual(t *testing.T) {
	for _, a := range acceptances {
		if !isListed(t, a.id) {
			t.Errorf("docs/compatibility.md has no row for %s", a.id)
		}
	}
}
