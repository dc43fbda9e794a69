package main

import "slices"

// Each row is in one of these groups.
const (
	goalsGroup        = "goals"
	coordinatorsGroup = "coordinators"
	clientsGroup      = "clients"
	shapesGroup       = "shapes"
	diskGroup         = "disk"
)

var groupNames = []string{goalsGroup, coordinatorsGroup, clientsGroup, shapesGroup, diskGroup}

// listing is a row before it is measured.
type listing struct {
	name, group string
	unit        unit
}

// allListings has every row, group by group.
func allListings() (all []listing) {
	for _, w := range allWorkloads() {
		all = append(all, listing{w.name, w.group, w.unit})
	}
	for _, pair := range sizePairs {
		for _, r := range pair.rows() {
			all = append(all, listing{r.Name, pair.group, r.Unit})
		}
	}
	slices.SortStableFunc(all, func(a, b listing) int { return slices.Index(groupNames, a.group) - slices.Index(groupNames, b.group) })
	return all
}

// rowNames returns the rows that are named, or whose group is.
func rowNames(named ...string) (names []string) {
	for _, l := range allListings() {
		if slices.Contains(named, l.name) || slices.Contains(named, l.group) {
			names = append(names, l.name)
		}
	}
	return names
}
