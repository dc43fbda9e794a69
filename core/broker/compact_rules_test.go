package broker

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/route"
)

func TestOnlyACompactedTopicRefusesADerivedOrderKey(t *testing.T) {
	for _, compacts := range []bool{false, true} {
		d := draft{
			Topic:   catalog.Topic{Partitions: 1},
			config:  &catalog.Config{Cleanup: catalog.Cleanup{Compacts: compacts}},
			mapping: route.Mapping{Plugin: "tenant", Active: 1, DerivesKey: true},
		}
		if err := d.checkCompaction(&topicView{}); errors.Is(err, kerr.InvalidConfig) != compacts {
			t.Errorf("with compaction %v: %v", compacts, err)
		}
	}
}
