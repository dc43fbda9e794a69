package sdk

import "weir/sdk/abi"

// Params hands a Setup its parameters. Each method declares one, with its default and a line for its users, and
// returns its value. The broker refuses a value of the wrong type, and a name that was not declared.
type Params struct {
	given    Values
	declared []abi.Param
	refusal  string
}

// Values are parameters by name. Each is an int or int64, a float64, a bool or a string.
type Values map[string]any

// Int declares a whole number.
func (p *Params) Int(name string, byDefault int64, doc string) int64 {
	return declare(p, name, byDefault, doc)
}

// Float declares a finite number.
func (p *Params) Float(name string, byDefault float64, doc string) float64 {
	return declare(p, name, byDefault, doc)
}

// Bool declares a switch.
func (p *Params) Bool(name string, byDefault bool, doc string) bool {
	return declare(p, name, byDefault, doc)
}

// String declares a text.
func (p *Params) String(name, byDefault, doc string) string {
	return declare(p, name, byDefault, doc)
}

// Refuse rejects the values. Whoever tried to set them sees the first reason given.
func (p *Params) Refuse(reason string) {
	if reason == "" {
		reason = "no reason given"
	}
	if p.refusal == "" {
		p.refusal = reason
	}
}

func declare[T any](p *Params, name string, byDefault T, doc string) T {
	p.declared = append(p.declared, abi.Param{Name: name, Doc: doc, Default: byDefault})
	given, isGiven := p.given[name]
	if !isGiven {
		return byDefault
	}
	if number, isInt := given.(int); isInt {
		given = int64(number)
	}
	value, fits := given.(T)
	if !fits {
		p.Refuse("parameter " + name + " has the wrong type")
		return byDefault
	}
	return value
}

// Description is what a plugin says of itself.
type Description = abi.Description

type refusal string

func (r refusal) Error() string { return string(r) }

// Describe runs setup with its defaults, and reports what it declares.
func Describe(setup Setup) Description {
	_, description, _ := run(setup, nil)
	return description
}

// Configure returns the policy for the values, as the broker would make it. Values left out take their defaults.
func Configure(setup Setup, values Values) (Policy, error) {
	policy, got, refused := run(setup, values)
	if refused != "" {
		return nil, refusal(refused)
	}
	want := Describe(setup)
	if got.Kind != want.Kind || got.DerivesKey != want.DerivesKey || got.WantsHomes != want.WantsHomes ||
		len(got.Params) != len(want.Params) {
		return nil, refusal("its kind, its parameters, Key and Homes must not depend on the parameters' values")
	}
	for name := range values {
		if want.Find(name) < 0 {
			return nil, refusal("there is no parameter " + name)
		}
	}
	return policy, nil
}

func run(setup Setup, values Values) (policy Policy, description Description, refused string) {
	params := Params{given: values}
	policy = setup(&params)
	description.Params = params.declared
	if policy == nil {
		params.Refuse("its setup returned no policy")
	} else if missing := policy.describe(&description); missing != "" {
		params.Refuse("its policy has no " + missing + " callback")
	}
	return policy, description, params.refusal
}
