// Package sdk is what a Weir plugin written in Go imports. A plugin is a main package that registers one policy:
//
//	func init() {
//		sdk.Register(sdk.Partitioner{Place: func(k sdk.Key) int { return sdk.Jump(k.Hash(), k.Partitions()) }})
//	}
//
//	func main() {}
//
// The broker runs several copies of a plugin and replaces them at will, so an answer must follow from the
// callback's argument and the parameters alone. Slices in an argument are reused once the callback returns.
//
// The package also compiles natively, so that a unit test can call the callbacks directly.
package sdk

// Policy is a Partitioner, a Flush or a Retention.
type Policy interface {
	// describe fills in the policy's share of a Description, or names the callback that it lacks.
	describe(d *Description) (missing string)
}

// Setup declares parameters, by reading them from p, and returns the policy for their values. It runs once with the
// defaults and once for each set of values. It must always declare the same parameters and set the same callbacks.
type Setup func(p *Params) Policy

// Register makes policy this module's plugin. Call it from init, because main never runs.
func Register(policy Policy) { RegisterSetup(Fixed(policy)) }

// RegisterSetup is Register for a plugin that has parameters.
func RegisterSetup(setup Setup) { register(setup) }

// Fixed returns the Setup of a policy that has no parameters.
func Fixed(policy Policy) Setup { return func(*Params) Policy { return policy } }

// Log writes a line to the broker's log, which drops lines that come too fast. Natively it writes to standard error.
func Log(line string) { println(line) }
