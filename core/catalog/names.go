package catalog

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

const (
	maxTopicNameBytes = 249
	plainCharacters   = "ASCII letters, digits, '.', '_' or '-'"
)

// CheckTopicName applies Kafka's rules, and refuses with INVALID_TOPIC_EXCEPTION.
func CheckTopicName(name string) error {
	if name == "." || name == ".." {
		return fault.New(kerr.InvalidTopicException, "a topic cannot be named %q", name)
	}
	if !isPlainName(name, maxTopicNameBytes) {
		return fault.New(kerr.InvalidTopicException, "a topic cannot be named %.80q: a name has 1 to %d %s",
			name, maxTopicNameBytes, plainCharacters)
	}
	return nil
}

func isPlainName(name string, maxBytes int) bool {
	return name != "" && len(name) <= maxBytes && !strings.ContainsFunc(name, func(r rune) bool {
		isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !isAlphanumeric && r != '.' && r != '_' && r != '-'
	})
}

// BrokerName returns the broker-level name of a topic setting's default: log.retention.ms for retention.ms. A
// setting without a synonym keeps its name.
func BrokerName(topicName string) string {
	if i := topicSettings.index(topicName); i >= 0 && topicSettings[i].synonym != "" {
		return topicSettings[i].synonym
	}
	return topicName
}

// TopicName is the inverse of BrokerName. Any other name is returned as it is, for Canonical to judge.
func TopicName(brokerName string) string {
	for i := range topicSettings {
		if brokerName != "" && topicSettings[i].synonym == brokerName {
			return topicSettings[i].name
		}
	}
	return brokerName
}
