package broker

import (
	"maps"
	"slices"
	"strings"

	"weir/core/catalog"
)

// Alteration changes settings.
type Alteration struct {
	Set   catalog.Values
	Unset []string
	// Replace first unsets all that was set at run time, but for what routes a topic.
	Replace      bool
	ValidateOnly bool
}

// applyTo changes settings that it may write to.
func (a Alteration) applyTo(settings *catalog.Settings) error {
	before := settings.Clone()
	if a.Replace {
		_, routes := a.Set[partitionerSetting]
		maps.DeleteFunc(settings.Runtime, func(name, _ string) bool { return routes || !routesTopic(name) })
	}
	for _, name := range a.Unset {
		if err := catalog.CheckSettingName(name); err != nil {
			return err
		}
		// As on Kafka, this uncovers the file's value. Where nothing covers that, it removes it.
		if _, ok := settings.Runtime[name]; !ok {
			delete(settings.File, name)
		}
		delete(settings.Runtime, name)
	}
	return setValues(settings.Runtime, before.Runtime, a.Set)
}

func routesTopic(name string) bool {
	return name == partitionerSetting || name == activeSetting || name == awaitedSetting || strings.HasPrefix(name, partitionParams)
}

// paramsOf maps each setting that names a policy to the prefix of that policy's parameters.
var paramsOf = map[string]string{partitionerSetting: partitionParams, "flush.policy": "flush.param.", "retention.policy": "retention.param."}

// setValues checks values and stores them in a layer. A policy that is replaced or unset takes its parameters with it.
func setValues(layer, before, values catalog.Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := catalog.Canonical(name, values[name])
		if err != nil {
			return err
		}
		layer[name] = value
	}
	if _, given := values[activeSetting]; values[partitionerSetting] == catalog.NoPartitioner && !given {
		delete(layer, activeSetting)
	}
	for setting, prefix := range paramsOf {
		was, _, _ := strings.Cut(before[setting], "@")
		is, _, _ := strings.Cut(layer[setting], "@")
		maps.DeleteFunc(layer, func(name, _ string) bool {
			_, given := values[name]
			return was != is && !given && strings.HasPrefix(name, prefix)
		})
	}
	return nil
}
