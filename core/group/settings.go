package group

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/journal"
)

func (c *Coordinator) timingOf(groupID string) catalog.GroupTiming {
	return c.options.Limits.Timing(c.settings[groupID])
}

// Settings returns what has been set for a group id. The map must not be changed.
func (c *Coordinator) Settings(groupID string) catalog.Values {
	c.Lock()
	defer c.Unlock()
	return c.settings[groupID]
}

// Configured returns, sorted, the group ids that have settings.
func (c *Coordinator) Configured() []string {
	c.Lock()
	defer c.Unlock()
	return slices.Sorted(maps.Keys(c.settings))
}

// Configure replaces the settings of a group id with what edit makes of a copy. Settings need no group, and outlive it.
func (c *Coordinator) Configure(groupID string, validateOnly bool, edit func(catalog.Values) error) (journal.Commit, error) {
	c.Lock()
	defer c.Unlock()
	if err := c.admit(groupID); err != nil {
		return nil, err
	}
	if err := checkNames(groupID); err != nil {
		return nil, err
	}
	if limit := c.options.Limits.MaxGroups; c.settings[groupID] == nil && len(c.settings) >= limit {
		return nil, fault.New(kerr.PolicyViolation, "%d group ids have settings, which is the broker's max.groups", limit)
	}
	values := catalog.Values{}
	maps.Copy(values, c.settings[groupID])
	if err := edit(values); err != nil {
		return nil, err
	}
	if err := c.options.Limits.Canonicalize(values); err != nil {
		return nil, err
	}
	if err := c.roomFor(weighSettings(groupID, values) - weighSettings(groupID, c.settings[groupID])); err != nil {
		return nil, err
	}
	if !validateOnly {
		c.write(encodeSettings(groupID, values))
	}
	return c.lastWrite, nil
}

func encodeSettings(groupID string, values catalog.Values) []byte {
	entry := appendCount(appendBytes([]byte{kindSettings}, groupID), len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entry = appendTexts(entry, name, values[name])
	}
	return entry
}

// applySettings replaces the settings of a group id.
//
//	kindSettings | "group" | ["name" | "value"]
func (c *Coordinator) applySettings(d *decoder) error {
	groupID, values := d.text(), catalog.Values{}
	for range d.count() {
		name := d.text()
		values[name] = d.text()
	}
	if err := d.finish(); err != nil {
		return err
	}
	c.weight += weighSettings(groupID, values) - weighSettings(groupID, c.settings[groupID])
	if c.settings[groupID] = values; len(values) == 0 {
		delete(c.settings, groupID)
	}
	return nil
}
