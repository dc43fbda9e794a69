package cli

import (
	"context"
	"slices"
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
