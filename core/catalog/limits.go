package catalog

import (
	"fmt"
	"reflect"
	"strconv"
	"time"
)

// DefaultLimits returns the built-in broker-wide settings.
func DefaultLimits() Limits {
	var limits Limits
	for _, row := range brokerSettings {
		row.store(&limits, row.name, row.builtIn)
	}
	return limits
}

// CheckLimitName refuses, with INVALID_CONFIG, a name that is no broker-wide setting.
func CheckLimitName(name string) error {
	switch {
	case brokerSettings.index(name) >= 0:
		return nil
	case topicSettings.index(TopicName(name)) >= 0:
		return invalidSetting("%.80q is a topic setting: give it as %.80q under [defaults]", name, TopicName(name))
	}
	return brokerSettings.unknown(name)
}

// Set changes one broker-wide setting. It refuses with INVALID_CONFIG.
func (l *Limits) Set(name, value string) error {
	if err := CheckLimitName(name); err != nil {
		return err
	}
	i := brokerSettings.index(name)
	value, err := brokerSettings[i].canonical(name, value)
	if err != nil {
		return err
	}
	brokerSettings[i].store(l, name, value)
	l.given |= 1 << i
	return nil
}

// Check checks the broker-wide settings against each other.
func (l Limits) Check() error {
	if int(l.DefaultPartitions) > l.MaxPartitions {
		return above("num.partitions", int64(l.DefaultPartitions), "max.partitions", int64(l.MaxPartitions))
	}
	return l.Groups.check()
}

// Describe lists every broker-wide setting by name.
func (l Limits) Describe() []Described {
	var all []Described
	for i, row := range brokerSettings {
		described := Described{
			Name: row.name, Value: row.builtIn, Source: SourceBuiltIn, Type: row.form.kind, Doc: row.doc, ReadOnly: true,
		}
		if row.field != nil {
			described.Value = spell(row.field(&l))
		}
		if l.given&(1<<i) != 0 {
			described.Source = SourceDefaultFile
			described.Synonyms = []Origin{{row.name, described.Value, SourceDefaultFile}}
		}
		described.Synonyms = append(described.Synonyms, Origin{row.name, row.builtIn, SourceBuiltIn})
		all = append(all, described)
	}
	return sortedByName(all)
}

// spell returns the canonical value of the field that pointer points at.
func spell(pointer any) string {
	if d, ok := pointer.(*time.Duration); ok {
		return strconv.FormatInt(d.Milliseconds(), 10)
	}
	return fmt.Sprint(reflect.ValueOf(pointer).Elem())
}
