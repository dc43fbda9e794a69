package cli

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"weir/core/catalog"
	"weir/protocol/admin"
)

// TopicNames lists the broker's topics.
func (r Remote) TopicNames(ctx context.Context) (names []string, err error) {
	topics, err := r.Client.Topics(ctx)
	for _, topic := range topics {
		names = append(names, topic.Name)
	}
	return names, err
}

// PluginNames lists the broker's bundled policies and plugins.
func (r Remote) PluginNames(ctx context.Context) (names []string, err error) {
	versions, err := r.Client.Plugins(ctx)
	for _, version := range versions {
		names = append(names, version.Name)
	}
	return slices.Compact(names), err
}

// GroupNames lists the broker's groups.
func (r Remote) GroupNames(ctx context.Context) (names []string, err error) {
	groups, err := r.Client.Groups(ctx)
	for _, g := range groups {
		names = append(names, g.Name)
	}
	return names, err
}

// StoredSettingNames lists the settings that a topic has of its own, and so can lose.
func (r Remote) StoredSettingNames(ctx context.Context, name string) ([]string, error) {
	topic, err := r.Client.Topic(ctx, name)
	return namesFrom(topic.Settings, catalog.SourceTopic, catalog.SourceTopicFile), err
}

// StoredDefaultNames lists the defaults that are not the built-in ones.
func (r Remote) StoredDefaultNames(ctx context.Context) ([]string, error) {
	settings, err := r.Client.Defaults(ctx)
	return namesFrom(settings, catalog.SourceDefault, catalog.SourceDefaultFile), err
}

func namesFrom(settings []admin.Setting, runtime, file catalog.Source) (names []string) {
	for _, setting := range settings {
		if setting.Source == runtime.String() || setting.Source == file.String() {
			names = append(names, setting.Name)
		}
	}
	return names
}

// TopicNames lists the broker's topics.
func (k Kafka) TopicNames(ctx context.Context) ([]string, error) {
	client, err := k.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	topics, err := kadm.NewClient(client).ListTopics(ctx)
	return topics.Names(), err
}

// GroupNames lists the broker's groups.
func (k Kafka) GroupNames(ctx context.Context) ([]string, error) {
	client, err := k.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	groups, err := kadm.NewClient(client).ListGroups(ctx)
	return groups.Groups(), err
}
