// Package quota keeps the byte rates that users and client ids may produce and fetch at, and meters them.
package quota

import (
	"cmp"
	"math"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// Direction is what a rate limits.
type Direction int

// The directions.
const (
	Produce Direction = iota
	Fetch
)

// Keys has Kafka's name for the rate in each direction.
var Keys = [...]string{Produce: "producer_byte_rate", Fetch: "consumer_byte_rate"}

// Rates has the bytes a second in each direction, or 0 for no limit.
type Rates [len(Keys)]float64

// Scope says whom one side of an entity stands for.
type Scope int8

// The scopes, in order of precedence.
const (
	Named   Scope = iota // the one of that name
	Default              // each one that has no quota of its own
	Absent               // all together
)

// Side is the user or the client id of an entity.
type Side struct {
	Scope Scope  `json:"scope"`
	Name  string `json:"name,omitempty"`
}

// Entity is whom a quota is for.
type Entity struct {
	User   Side `json:"user"`
	Client Side `json:"client"`
}

// Everyone has neither side, and so can have no quota.
var Everyone = Entity{Side{Scope: Absent}, Side{Scope: Absent}}

func (s Side) compare(other Side) int {
	return cmp.Or(cmp.Compare(s.Scope, other.Scope), cmp.Compare(s.Name, other.Name))
}

func (e Entity) compare(other Entity) int {
	return cmp.Or(e.User.compare(other.User), e.Client.compare(other.Client))
}

func (e Entity) check() error {
	const maxNameBytes = 1024
	switch {
	case e == Everyone:
		return fault.New(kerr.InvalidRequest, "a quota needs a user, a client id or both")
	case max(len(e.User.Name), len(e.Client.Name)) > maxNameBytes:
		return fault.New(kerr.InvalidRequest, "a name in a quota may have up to %d bytes", maxNameBytes)
	case !utf8.ValidString(e.User.Name) || !utf8.ValidString(e.Client.Name):
		return fault.New(kerr.InvalidRequest, "a name in a quota must be UTF-8")
	}
	return nil
}

// Change sets or removes the rate that Kafka calls Key.
type Change struct {
	Key    string
	Value  float64
	Remove bool
}

func (r Rates) with(changes []Change) (Rates, error) {
	var changed [len(Keys)]bool
	for _, change := range changes {
		direction := Produce
		if change.Key == Keys[Fetch] {
			direction = Fetch
		}
		switch {
		case change.Key != Keys[direction]:
			return r, fault.New(kerr.InvalidRequest, "%.80q is no quota that Weir has: use %s or %s", change.Key, Keys[Produce], Keys[Fetch])
		case changed[direction]:
			return r, fault.New(kerr.InvalidRequest, "%s is given twice", change.Key)
		case change.Remove:
			change.Value = 0
		case change.Value < 1 || change.Value > math.MaxInt64 || change.Value != math.Trunc(change.Value):
			return r, fault.New(kerr.InvalidRequest, "%s is %v, but must be a whole number of bytes a second, from 1 up", change.Key, change.Value)
		}
		r[direction], changed[direction] = change.Value, true
	}
	return r, nil
}
