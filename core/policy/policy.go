// Package policy declares the three decisions that the core leaves to plugins: where a record goes, when it is
// synced and when it is deleted. Every policy may be called concurrently, and keeps no slice that it is given.
package policy

import (
	"fmt"
	"time"
)

// Kind names one of the three decisions.
type Kind string

// The kinds of policy.
const (
	KindPartitioner Kind = "partitioner"
	KindFlush       Kind = "flush"
	KindRetention   Kind = "retention"
)

// Params are a policy's parameters as the user typed them, without the setting's prefix.
type Params map[string]string

// MaxModuleBytes is the size of the largest module that is accepted.
const MaxModuleBytes = 16 << 20

// ErrTooLarge refuses a module of more than MaxModuleBytes.
var ErrTooLarge = fmt.Errorf("the module is larger than the limit of %d MiB", MaxModuleBytes>>20)

// Host turns names and bytes into modules.
type Host interface {
	// Bundled returns the policies that ship with the broker, by name.
	Bundled() map[string]Module
	// Compile readies a WASM module, or says what is wrong with it. The name labels its errors and log lines.
	Compile(name string, wasm []byte) (Module, error)
	// Log returns the latest of what the modules of a name have printed, and how they failed, oldest first.
	Log(name string) []LogLine
	// ForgetLog drops that.
	ForgetLog(name string)
	// Usage returns the counts of each module that is compiled, in no order.
	Usage() []Usage
}

// Usage is the calls into one module since it was compiled.
type Usage struct {
	Name, Hash   string
	Calls, Traps int64
	Time         time.Duration
}

// LogLine is one event of a plugin. Its texts are safe to show on a terminal.
type LogLine struct {
	// Number rises with each line, for as long as the host runs.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Hash is that of the module.
	Hash string `json:"hash"`
	Text string `json:"text"`
	// Failed is set if Text is why a call failed. Stack then has what the call printed, and where the guest was.
	Failed bool     `json:"failed,omitempty"`
	Stack  []string `json:"stack,omitempty"`
}

// Module is one version of a plugin. Only the constructor of its own kind succeeds, and it refuses a parameter that
// is unknown or of the wrong type.
type Module interface {
	Info() Info
	// Check tries the module on generated input, as is done once before a new version is switched in.
	Check() error
	Partitioner(params Params) (Partitioner, error)
	Flush(params Params) (Flush, error)
	Retention(params Params) (Retention, error)
	// Close frees the module. Policies made from it fail from then on.
	Close()
}

// Info is what a module says of itself.
type Info struct {
	Kind   Kind    `json:"kind"`
	Params []Param `json:"params,omitempty"`
	// DerivesKey is set for a partitioner whose order key is not simply the record key.
	DerivesKey bool `json:"derives_key,omitempty"`
	// WantsHomes is set for a partitioner that asks where each key last lived.
	WantsHomes bool `json:"wants_homes,omitempty"`
}

// Param declares one parameter.
type Param struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Default string `json:"default"`
	Doc     string `json:"doc,omitempty"`
}
