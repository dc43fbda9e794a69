package catalog

import (
	"maps"
	"slices"
	"strings"

	"weir/core/fault"
)

// Values are topic settings by name.
type Values map[string]string

// Layers are the places that a topic's settings come from, strongest first. Below them lie the built-in defaults.
// Topic and Default were set at run time.
type Layers struct {
	Topic, TopicFile, Default, DefaultFile Values
}

// Source says where a value was set.
type Source int8

// The sources, strongest first.
const (
	SourceTopic Source = iota
	SourceTopicFile
	SourceDefault
	SourceDefaultFile
	SourceBuiltIn
)

// Kafka returns the source's number in DescribeConfigs. All that the file sets is STATIC_BROKER_CONFIG.
func (s Source) Kafka() int8 { return [...]int8{1, 4, 3, 4, 5}[s] }

func (s Source) String() string {
	return [...]string{"topic", "topic in file", "default", "default in file", "built in"}[s]
}

// Origin is the value that one source gives a setting.
type Origin struct {
	// Name is the setting's name at that source: a default goes by its BrokerName.
	Name, Value string
	Source      Source
}

// Described is a setting's value in effect.
type Described struct {
	Name string
	// Value is "" if the setting is unset.
	Value  string
	Source Source
	Type   Type
	Doc    string
	// ReadOnly is set if the value cannot change while the broker runs.
	ReadOnly bool
	// Synonyms are the value in effect, then the values that it shadows, strongest first, as DescribeConfigs has them.
	Synonyms []Origin
}

// Canonical checks one topic setting, and returns its value as it is stored: 1024 for "1 KiB". It refuses with
// INVALID_CONFIG.
func Canonical(name, value string) (string, error) {
	if err := CheckSettingName(name); err != nil {
		return "", err
	}
	return topicSettings[topicSettings.index(name)].canonical(name, value)
}

// CheckSettingName refuses, with INVALID_CONFIG, a name that is no topic setting. Others are further names that are
// valid in the same place, and so may be the nearest.
func CheckSettingName(name string, others ...string) error {
	switch {
	case topicSettings.index(name) >= 0:
		return nil
	case TopicName(name) != name:
		return invalidSetting("%s is a broker-level name; the nearest valid name here is %q", name, TopicName(name))
	case brokerSettings.index(name) >= 0:
		return invalidSetting("%s is not a topic setting: set it under [broker] in the configuration file, and restart", name)
	}
	return topicSettings.unknown(name, others...)
}

// Resolve checks every value, and the settings against each other, and returns those in effect. It refuses with
// INVALID_CONFIG.
func Resolve(layers Layers) (*Config, error) {
	for _, values := range layers.bySource() {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if _, err := Canonical(name, values[name]); err != nil {
				return nil, err
			}
		}
	}
	config := new(Config)
	for i := range topicSettings {
		row := &topicSettings[i]
		for _, name := range layers.names(row) {
			value, source := layers.lookUp(row, name, SourceTopic)
			if source != SourceBuiltIn {
				value, _ = row.form.read(strings.TrimSpace(value))
			}
			row.store(config, name, value)
		}
	}
	if len(config.PartitionParams) > 0 && (config.Partitioner == "" || config.Partitioner == NoPartitioner) {
		name := "partition.param." + slices.Min(slices.Collect(maps.Keys(config.PartitionParams)))
		return nil, fault.About(invalidSetting("%s would do nothing without a partitioner: set one, or remove it", name), name, "partitioner")
	}
	if config.MinCompactionLagMillis > config.MaxCompactionLagMillis {
		return nil, above("min.compaction.lag.ms", config.MinCompactionLagMillis, "max.compaction.lag.ms", config.MaxCompactionLagMillis)
	}
	return config, nil
}

// above refuses a setting that passes the one that bounds it.
func above(name string, value int64, boundName string, bound int64) error {
	return fault.About(invalidSetting("%s (%d) is above %s (%d)", name, value, boundName, bound), name, boundName)
}

// Describe lists every topic setting, and each parameter in effect, by name.
func Describe(layers Layers) []Described {
	var all []Described
	for i := range topicSettings {
		row := &topicSettings[i]
		for _, name := range layers.names(row) {
			described := Described{Name: name, Type: row.form.kind, Doc: row.doc}
			described.Value, described.Source = layers.lookUp(row, name, SourceTopic)
			for from := SourceTopic; from <= SourceBuiltIn; {
				origin := Origin{Name: name}
				origin.Value, origin.Source = layers.lookUp(row, name, from)
				if origin.Source >= SourceDefault {
					origin.Name = BrokerName(name)
				}
				if origin.Source != SourceBuiltIn || origin.Value != "" {
					described.Synonyms = append(described.Synonyms, origin)
				}
				from = origin.Source + 1
			}
			all = append(all, described)
		}
	}
	return sortedByName(all)
}

func sortedByName(all []Described) []Described {
	slices.SortFunc(all, func(a, b Described) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func (l Layers) bySource() [SourceBuiltIn]Values {
	return [...]Values{l.Topic, l.TopicFile, l.Default, l.DefaultFile}
}

// names returns a row's name, or those of its family's members that are in effect.
func (l Layers) names(row *setting[Config]) []string {
	if row.paramsOf == "" {
		return []string{row.name}
	}
	var names []string
	for source, values := range l.bySource() {
		for name := range values {
			if row.defines(name) && l.counts(row, Source(source)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lookUp returns the strongest value of a setting, leaving out the sources stronger than from.
func (l Layers) lookUp(row *setting[Config], name string, from Source) (string, Source) {
	layers := l.bySource()
	for source := from; source < SourceBuiltIn; source++ {
		if value, ok := layers[source][name]; ok && l.counts(row, source) {
			return value, source
		}
	}
	return row.builtIn, SourceBuiltIn
}

// counts is false for parameters that were meant for another policy than the one in effect. Otherwise a topic that
// picks its own policy would be handed the default policy's parameters, and could not be rid of them.
func (l Layers) counts(row *setting[Config], source Source) bool {
	if row.paramsOf == "" {
		return true
	}
	owner := &topicSettings[topicSettings.index(row.paramsOf)]
	pluginFrom := func(from Source) string {
		value, _ := l.lookUp(owner, owner.name, from)
		name, _, _ := strings.Cut(strings.TrimSpace(value), "@")
		return name
	}
	return pluginFrom(source) == pluginFrom(SourceTopic)
}
