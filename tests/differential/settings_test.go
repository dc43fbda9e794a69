//go:build compat

package differential

import "github.com/twmb/franz-go/pkg/kmsg"

const unknownSetting = "no.such.setting"

// settingValues has good and bad values for settings that both brokers have, and for one that neither has.
var settingValues = [][]string{
	{"retention.ms", "-1", "86400000", " 90000000 ", "-2", "soon"},
	{"retention.bytes", "-1", "1000000", "1.5"},
	{"segment.bytes", "2000000", "5", "99999999999"},
	{"segment.ms", "86400000", "0"},
	{"max.message.bytes", "0", "5000", "-1"},
	{"message.timestamp.type", "CreateTime", "LogAppendTime", "Now"},
	{"message.timestamp.after.max.ms", "0", "60000", "-1"},
	{"cleanup.policy", "delete", "shred"},
	{"min.insync.replicas", "1", "0"},
	{unknownSetting, "1"},
}

func (p *pair) someSetting() kmsg.IncrementalAlterConfigsRequestResourceConfig {
	row := oneOf(p, settingValues...)
	setting := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: row[0], Value: new(oneOf(p, row[1:]...))}
	if p.IntN(15) == 0 {
		setting.Value = nil
	}
	return setting
}

// settingsStory changes a topic's settings in both ways, and reads them back.
func settingsStory(p *pair) {
	t := p.createTopic("t", 1, "retention.ms=100000000")
	someTopic := func() string { return mostly(p, t.name, p.missingTopic().name) }
	var names []string
	for _, row := range settingValues {
		names = append(names, row[0])
	}
	for range 12 {
		edits := []kmsg.IncrementalAlterConfigsRequestResourceConfig{p.someSetting(), p.someSetting()}[:1+p.IntN(2)]
		if edits[0].Name != unknownSetting {
			edits[0].Op = oneOf[kmsg.IncrementalAlterConfigOp](p, 0, 0, 0, 1, 1, 2)
		}
		p.ask(&kmsg.IncrementalAlterConfigsRequest{ValidateOnly: mostly(p, false, true), Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: someTopic(), Configs: edits,
		}}})
		p.ask(&kmsg.DescribeConfigsRequest{IncludeDocumentation: p.coin(), Resources: []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: mostly(p, someTopic(), "no spaces"), ConfigNames: names,
		}}})
		setting := p.someSetting()
		p.ask(&kmsg.AlterConfigsRequest{ValidateOnly: p.coin(), Resources: []kmsg.AlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: someTopic(),
			Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: setting.Name, Value: setting.Value}},
		}}})
		p.ask(&kmsg.ListConfigResourcesRequest{ResourceTypes: oneOf(p, []int8{2}, []int8{4}, []int8{2, 4}, []int8{2, 3}, []int8{16})})
	}
	p.askForDifference("unset-unknown", 1, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: unknownSetting, Op: kmsg.IncrementalAlterConfigOpDelete}},
	}}}, "INVALID_CONFIG", "")
	p.changeGroupSettings()
	p.ask(&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "7"},
		{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1", ConfigNames: []string{"num.partitions", "message.max.bytes"}},
	}})
}

func (p *pair) changeGroupSettings() {
	const setting = "consumer.session.timeout.ms"
	group := p.name("g")
	for range 5 {
		p.ask(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{
				Name: setting, Value: new(mostly(p, "50000", "1", "soon")), Op: mostly[kmsg.IncrementalAlterConfigOp](p, 0, 1),
			}},
		}}})
		p.askIn(p.versionFrom(kmsg.DescribeConfigs, 1), &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group, ConfigNames: []string{setting}},
		}})
		p.askIn(1, &kmsg.ListConfigResourcesRequest{ResourceTypes: []int8{int8(kmsg.ConfigResourceTypeGroupConfig)}})
	}
}
