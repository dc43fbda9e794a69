package cli

import (
	"weir/config"
	"weir/protocol/admin"
)

// Remote is a command's way to a broker's HTTP listener, and to its user.
type Remote struct {
	Output
	Client admin.Client
}

// Listener is one of the two ways in which a command finds the broker.
type Listener struct {
	// Flag takes the address, and Logged names it in the broker's "ready" line.
	Flag, Logged, Protocol, Default string
}

// The listeners.
var (
	AdminListener = Listener{Flag: "admin", Logged: "admin", Protocol: "HTTP", Default: config.DefaultAdmin}
	KafkaListener = Listener{Flag: "broker", Logged: "kafka", Protocol: "Kafka", Default: config.DefaultListen}
)

// Other returns the listener that l is not.
func (l Listener) Other() Listener {
	if l == AdminListener {
		return KafkaListener
	}
	return AdminListener
}

// Advice says how to point a command at the listener.
func (l Listener) Advice() string {
	return "Give --" + l.Flag + " the broker's " + l.Protocol + " address: `weir serve` prints it after " + l.Logged +
		"= when it starts, and the default is " + l.Default + "."
}
