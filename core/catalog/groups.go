package catalog

import (
	"maps"
	"math"
	"slices"
	"time"

	"weir/core/fault"
)

// GroupTiming is the settings that a group under the consumer protocol can have of its own.
type GroupTiming struct {
	SessionTimeout, HeartbeatInterval, AssignmentInterval time.Duration
}

// GroupLimits are the broker-wide settings of groups.
type GroupLimits struct {
	// Default is the timing of a group that sets none. Min and Max bound every group's.
	Default, Min, Max                    GroupTiming
	MinClassicSession, MaxClassicSession time.Duration
	MaxGroups, MaxMembers, MaxBytes      int
	OffsetRetentionMinutes               int
	OffsetCheckEvery                     time.Duration
}

// groupSettings defines every setting of a group, in the manual's order. The default of each is the broker setting
// that has "group." before its name.
var groupSettings = table[GroupTiming]{
	{
		name: "consumer.session.timeout.ms", form: duration(1, math.MaxInt32), builtIn: "45000",
		field: func(t *GroupTiming) any { return &t.SessionTimeout },
		doc:   "Under the consumer protocol, how long a member may be silent before it loses its partitions.",
	}, {
		name: "consumer.heartbeat.interval.ms", form: duration(1, math.MaxInt32), builtIn: "5000",
		field: func(t *GroupTiming) any { return &t.HeartbeatInterval },
		doc:   "Under the consumer protocol, the time between the heartbeats of a member of a quiet group.",
	}, {
		name: "consumer.assignment.interval.ms", form: duration(0, math.MaxInt32), builtIn: "100",
		field: func(t *GroupTiming) any { return &t.AssignmentInterval },
		doc:   "Under the consumer protocol, the least time between two assignments. Members that come within it share one.",
	},
}

const groupDefaultPrefix = "group."

// groupBrokerSettings returns the rows of brokerSettings that are about groups.
func groupBrokerSettings() table[Limits] {
	var rows table[Limits]
	for _, own := range groupSettings {
		rows = append(rows, setting[Limits]{
			name: groupDefaultPrefix + own.name, form: own.form, builtIn: own.builtIn,
			field: func(l *Limits) any { return own.field(&l.Groups.Default) },
			doc:   own.doc + " A group can set its own, as `" + own.name + "`.",
		})
	}
	span := func(name string, lowest int64, builtIn, doc string, field func(*GroupLimits) *time.Duration) setting[Limits] {
		return setting[Limits]{
			name: name, form: duration(lowest, math.MaxInt32), builtIn: builtIn, doc: doc, field: func(l *Limits) any { return field(&l.Groups) },
		}
	}
	return append(rows,
		span("group.consumer.min.session.timeout.ms", 1, "45000", "The lowest `consumer.session.timeout.ms`.",
			func(g *GroupLimits) *time.Duration { return &g.Min.SessionTimeout }),
		span("group.consumer.max.session.timeout.ms", 1, "60000", "The highest `consumer.session.timeout.ms`.",
			func(g *GroupLimits) *time.Duration { return &g.Max.SessionTimeout }),
		span("group.consumer.min.heartbeat.interval.ms", 1, "5000", "The lowest `consumer.heartbeat.interval.ms`.",
			func(g *GroupLimits) *time.Duration { return &g.Min.HeartbeatInterval }),
		span("group.consumer.max.heartbeat.interval.ms", 1, "15000", "The highest `consumer.heartbeat.interval.ms`.",
			func(g *GroupLimits) *time.Duration { return &g.Max.HeartbeatInterval }),
		span("group.consumer.min.assignment.interval.ms", 0, "0", "The lowest `consumer.assignment.interval.ms`.",
			func(g *GroupLimits) *time.Duration { return &g.Min.AssignmentInterval }),
		span("group.consumer.max.assignment.interval.ms", 0, "15000", "The highest `consumer.assignment.interval.ms`.",
			func(g *GroupLimits) *time.Duration { return &g.Max.AssignmentInterval }),
		span("group.min.session.timeout.ms", 1, "6000", "The shortest session that a member of a classic group may ask for.",
			func(g *GroupLimits) *time.Duration { return &g.MinClassicSession }),
		span("group.max.session.timeout.ms", 1, "1800000", "The longest session that a member of a classic group may ask for.",
			func(g *GroupLimits) *time.Duration { return &g.MaxClassicSession }),
		setting[Limits]{
			name: "offsets.retention.minutes", form: count(1, math.MaxInt32), builtIn: "10080",
			field: func(l *Limits) any { return &l.Groups.OffsetRetentionMinutes },
			doc:   "How long a group's offsets are kept once it no longer reads their topic.",
		},
		span("offsets.retention.check.interval.ms", 1, "600000", "How often expired offsets and empty groups are removed.",
			func(g *GroupLimits) *time.Duration { return &g.OffsetCheckEvery }),
	)
}

// Timing returns the timing of a group with the given canonical values.
func (l GroupLimits) Timing(values Values) GroupTiming {
	if len(values) == 0 {
		return l.Default
	}
	timing := l.Default
	for i, row := range groupSettings {
		if value, set := values[row.name]; set {
			groupSettings[i].store(&timing, row.name, value)
		}
	}
	return timing
}

// CheckGroupSettingName refuses, with INVALID_CONFIG, a name that is no setting of a group.
func CheckGroupSettingName(name string) error {
	if groupSettings.index(name) < 0 {
		return groupSettings.unknown(name)
	}
	return nil
}

// Canonicalize checks a group's settings, and respells them in place. It refuses with INVALID_CONFIG.
func (l GroupLimits) Canonicalize(values Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		err := CheckGroupSettingName(name)
		if err == nil {
			values[name], err = groupSettings[groupSettings.index(name)].canonical(name, values[name])
		}
		if err != nil {
			return err
		}
	}
	return l.checkTiming(l.Timing(values), "")
}

func (l GroupLimits) check() error {
	if l.MinClassicSession > l.MaxClassicSession {
		return above("group.min.session.timeout.ms", l.MinClassicSession.Milliseconds(), "group.max.session.timeout.ms", l.MaxClassicSession.Milliseconds())
	}
	return l.checkTiming(l.Default, groupDefaultPrefix)
}

func (l GroupLimits) checkTiming(t GroupTiming, prefix string) error {
	outside := func(name string, value, low, high time.Duration) error {
		err := invalidSetting("%sconsumer.%s is %d: it must be from group.consumer.min.%[2]s (%[4]d) to group.consumer.max.%[2]s (%[5]d)",
			prefix, name, value.Milliseconds(), low.Milliseconds(), high.Milliseconds())
		return fault.About(err, prefix+"consumer."+name, "group.consumer.min."+name, "group.consumer.max."+name)
	}
	switch {
	case t.SessionTimeout < l.Min.SessionTimeout || t.SessionTimeout > l.Max.SessionTimeout:
		return outside("session.timeout.ms", t.SessionTimeout, l.Min.SessionTimeout, l.Max.SessionTimeout)
	case t.HeartbeatInterval < l.Min.HeartbeatInterval || t.HeartbeatInterval > l.Max.HeartbeatInterval:
		return outside("heartbeat.interval.ms", t.HeartbeatInterval, l.Min.HeartbeatInterval, l.Max.HeartbeatInterval)
	case t.AssignmentInterval < l.Min.AssignmentInterval || t.AssignmentInterval > l.Max.AssignmentInterval:
		return outside("assignment.interval.ms", t.AssignmentInterval, l.Min.AssignmentInterval, l.Max.AssignmentInterval)
	case t.HeartbeatInterval >= t.SessionTimeout:
		heartbeat, session := prefix+"consumer.heartbeat.interval.ms", prefix+"consumer.session.timeout.ms"
		return fault.About(invalidSetting("%s must be below %s", heartbeat, session), heartbeat, session)
	}
	return nil
}

// DescribeGroup lists every setting of a group that has the given values. Its own have the source SourceTopic.
func (l Limits) DescribeGroup(values Values) []Described {
	var all []Described
	for _, described := range l.Describe() {
		at := slices.IndexFunc(groupSettings, func(row setting[GroupTiming]) bool { return groupDefaultPrefix+row.name == described.Name })
		if at < 0 {
			continue
		}
		described.Name, described.Doc, described.ReadOnly = groupSettings[at].name, groupSettings[at].doc, false
		if value, set := values[described.Name]; set {
			described.Value, described.Source = value, SourceTopic
			described.Synonyms = slices.Insert(described.Synonyms, 0, Origin{described.Name, value, SourceTopic})
		}
		all = append(all, described)
	}
	return all
}
