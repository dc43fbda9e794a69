package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/fault"
)

// describeConfigs lists the settings of topics, of groups or of the broker, each with its source.
func (c *conn) describeConfigs(_ context.Context, req *kmsg.DescribeConfigsRequest) *kmsg.DescribeConfigsResponse {
	resp := kmsg.NewPtrDescribeConfigsResponse()
	described := map[resource]bool{} // or a short request could repeat one resource into a huge reply
	for _, wanted := range req.Resources {
		r := resource{wanted.ResourceType, wanted.ResourceName}
		if described[r] {
			continue
		}
		described[r] = true
		settings, err := c.describe(r)
		result := kmsg.DescribeConfigsResponseResource{ErrorCode: fault.Code(err), ErrorMessage: errorText(err), ResourceType: r.kind, ResourceName: r.name}
		for _, setting := range settings {
			if len(wanted.ConfigNames) == 0 || slices.Contains(wanted.ConfigNames, setting.Name) {
				result.Configs = append(result.Configs, describedConfig(req, r, setting))
			}
		}
		resp.Resources = append(resp.Resources, result)
	}
	return resp
}

func (c *conn) describe(r resource) ([]catalog.Described, error) {
	layers, err := c.settingsOf(r)
	if err != nil && r.isTopic() && !access.IsDenial(err) {
		return nil, cmp.Or(catalog.CheckTopicName(r.name), err)
	} else if err != nil {
		return nil, err
	}
	if r.isGroup() {
		return c.broker.GroupSettings(c.session, r.name)
	}
	settings := catalog.Describe(layers)
	if r.isTopic() {
		return settings, nil
	}
	for i := range settings {
		settings[i].Name = catalog.BrokerName(settings[i].Name)
	}
	if r.name == "" { // Kafka lists only what was set at run time here
		return slices.DeleteFunc(settings, func(s catalog.Described) bool { return s.Source != catalog.SourceDefault }), nil
	}
	return append(settings, c.broker.Limits().Describe()...), nil
}

func describedConfig(req *kmsg.DescribeConfigsRequest, r resource, setting catalog.Described) kmsg.DescribeConfigsResponseResourceConfig {
	config := kmsg.DescribeConfigsResponseResourceConfig{
		Name:       setting.Name,
		Value:      nullIfEmpty(setting.Value),
		ReadOnly:   setting.ReadOnly,
		IsDefault:  setting.Source == catalog.SourceBuiltIn,
		Source:     r.source(setting.Source),
		ConfigType: kmsg.ConfigType(setting.Type),
	}
	if req.IncludeDocumentation {
		config.Documentation = &setting.Doc
	}
	if req.IncludeSynonyms {
		for _, origin := range setting.Synonyms {
			config.ConfigSynonyms = append(config.ConfigSynonyms, kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{
				Name: origin.Name, Value: &origin.Value, Source: r.source(origin.Source),
			})
		}
	}
	return config
}

// source calls a run-time default the broker's own when the broker is asked by its id, or kafka-configs would not show it.
func (r resource) source(source catalog.Source) kmsg.ConfigSource {
	if source == catalog.SourceTopic && r.isGroup() {
		return kmsg.ConfigSourceGroupConfig
	}
	if source == catalog.SourceDefault && !r.isTopic() && r.name != "" {
		return kmsg.ConfigSourceDynamicBrokerConfig
	}
	return kmsg.ConfigSource(source.Kafka())
}
