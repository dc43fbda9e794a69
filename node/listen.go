package node

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"weir/config"
)

// An endpoint is an address to serve at and, once bound, its socket.
type endpoint struct {
	purpose   string
	address   *net.TCPAddr
	advertise string
	socket    net.Listener
}

type endpoints struct {
	kafka []*endpoint
	admin *endpoint
}

// resolve looks every address up once, so that the address that is judged is the one that is bound.
func resolve(c *config.Config, allowAnonymous bool) (all endpoints, err error) {
	for _, listener := range c.Listeners {
		e, err := newEndpoint("Kafka clients", listener.Listen, allowAnonymous)
		if err != nil {
			return all, err
		}
		e.advertise = listener.Advertise
		all.kafka = append(all.kafka, e)
	}
	all.admin, err = newEndpoint("HTTP", c.Admin, allowAnonymous)
	return all, err
}

func newEndpoint(purpose, address string, allowAnonymous bool) (*endpoint, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for %s on %s: %w", purpose, address, err)
	}
	if !resolved.IP.IsLoopback() && !allowAnonymous {
		return nil, fmt.Errorf("refusing to listen for %s on %s: Weir has no authentication, so anyone who reaches "+
			"that address would control the broker. Use a loopback address, or insist with --allow-anonymous", purpose, address)
	}
	return &endpoint{purpose: purpose, address: resolved}, nil
}

func (all endpoints) each() []*endpoint { return append(slices.Clone(all.kafka), all.admin) }

// listen binds every address, or none.
func (all endpoints) listen() error {
	for _, e := range all.each() {
		// Under plain "tcp", 0.0.0.0 would open the port to IPv6 as well.
		network := "tcp"
		if e.address.IP.To4() != nil {
			network = "tcp4"
		}
		socket, err := net.ListenTCP(network, e.address)
		if err != nil {
			all.close()
			return fmt.Errorf("cannot listen for %s: %w", e.purpose, err)
		}
		e.socket = socket
	}
	return nil
}

func (all endpoints) close() {
	for _, e := range all.each() {
		if e.socket != nil {
			_ = e.socket.Close() // its server may have closed it already
		}
	}
}

// attributes gives the bound addresses for the log.
func (all endpoints) attributes() []any {
	var kafka []string
	for _, e := range all.kafka {
		kafka = append(kafka, e.socket.Addr().String())
	}
	return []any{"kafka", strings.Join(kafka, ","), "admin", all.admin.socket.Addr().String()}
}
