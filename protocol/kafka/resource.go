package kafka

// What the APIs that read and change settings have in common.

import (
	"context"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/fault"
)

// resource is what has settings: a topic, a group or the broker. The broker goes by its id or by "", and either way its
// run-time settings are the topics' defaults, under Kafka's broker-level names.
type resource struct {
	kind kmsg.ConfigResourceType
	name string
}

func (r resource) isTopic() bool { return r.kind == kmsg.ConfigResourceTypeTopic }

func (r resource) isGroup() bool { return r.kind == kmsg.ConfigResourceTypeGroupConfig }

func (r resource) check() error {
	switch {
	case r.isGroup() && r.name == "":
		return fault.New(kerr.InvalidRequest, "the group id is empty")
	case r.isTopic(), r.isGroup():
		return nil
	case r.kind != kmsg.ConfigResourceTypeBroker:
		return fault.New(kerr.InvalidRequest, "only topics, groups and the broker have settings, not resources of type %s", r.kind)
	case r.name != "" && r.name != strconv.Itoa(nodeID):
		return fault.New(kerr.InvalidRequest, "there is no broker %.80q: the only one is %d", r.name, nodeID)
	}
	return nil
}

// settingName returns the catalog's name for what a client calls name.
func (r resource) settingName(name string) string {
	if r.isTopic() || r.isGroup() {
		return name
	}
	return catalog.TopicName(name)
}

func (c *conn) settingsOf(r resource) (catalog.Layers, error) {
	if err := r.check(); err != nil || r.isGroup() { // a group's settings have no layers
		return catalog.Layers{}, err
	}
	if r.isTopic() {
		return c.broker.TopicSettings(c.session, r.name)
	}
	return c.broker.DefaultSettings(c.session)
}

// edit is one change to one setting.
type edit = kmsg.IncrementalAlterConfigsRequestResourceConfig

// alter makes all of the edits or none.
func (c *conn) alter(ctx context.Context, r resource, edits []edit, alteration broker.Alteration) error {
	layers, err := c.settingsOf(r)
	if err != nil {
		return err
	}
	alteration.Set = catalog.Values{}
	edited := map[string]bool{}
	for _, next := range edits {
		name := r.settingName(next.Name)
		if edited[name] {
			return fault.New(kerr.InvalidRequest, "the request names the setting %.80q more than once", next.Name)
		}
		edited[name] = true
		switch {
		case next.Op == kmsg.IncrementalAlterConfigOpDelete:
			alteration.Unset = append(alteration.Unset, name)
		case next.Value == nil:
			return fault.New(kerr.InvalidRequest, "the setting %.80q has a null value", next.Name)
		case next.Op == kmsg.IncrementalAlterConfigOpSet:
			alteration.Set[name] = *next.Value
		case r.isGroup():
			return fault.New(kerr.InvalidConfig, "no setting of a group is a list, so %.80q can only be set or deleted", name)
		default:
			if alteration.Set[name], err = editList(layers, name, next.Op, *next.Value); err != nil {
				return err
			}
		}
	}
	if r.isGroup() {
		return c.broker.AlterGroup(c.session, r.name, alteration)
	}
	if r.isTopic() {
		return c.broker.AlterTopic(ctx, c.session, r.name, alteration)
	}
	return c.broker.AlterDefaults(ctx, c.session, alteration)
}
