package node

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"

	"weir/config"
)

// An endpoint is an address to serve at and, once bound, its socket.
type endpoint struct {
	purpose        string
	address        *net.TCPAddr
	advertise      string
	takesPasswords bool
	tls            *tls.Config // nil for plain TCP
	socket         net.Listener
}

type endpoints struct {
	kafka []*endpoint
	admin *endpoint
}

// resolve looks every address up once, so that the address that is judged is the one that is bound.
func resolve(c *config.Config, allowAnonymous bool, logger *slog.Logger) (all endpoints, err error) {
	for _, listener := range c.Listeners {
		e, err := newEndpoint("Kafka clients", listener.Listen, allowAnonymous || listener.Authentication != "")
		if err != nil {
			return all, err
		}
		if e.tls, err = newTLS(listener.TLS, tls.RequireAndVerifyClientCert, logger); err != nil {
			return all, fmt.Errorf("listener %q: %w", listener.Name, err)
		}
		e.advertise, e.takesPasswords = listener.Advertise, listener.Authentication == config.SASL
		all.kafka = append(all.kafka, e)
	}
	if all.admin, err = newEndpoint("HTTP", c.Admin, allowAnonymous || c.Secured()); err != nil {
		return all, err
	}
	// A certificate is one way to log in over HTTP, but /readyz needs none, and a password does as well.
	all.admin.takesPasswords = c.Secured()
	if all.admin.tls, err = newTLS(c.AdminTLS(), tls.VerifyClientCertIfGiven, logger); err != nil {
		return all, err
	}
	for _, e := range all.each() {
		if e.takesPasswords && e.tls == nil && !e.address.IP.IsLoopback() {
			logger.Warn("passwords and data cross the network unencrypted: set tls-certificate and tls-key", "for", e.purpose, "address", e.address)
		}
	}
	return all, nil
}

func newEndpoint(purpose, address string, mayBeRemote bool) (*endpoint, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for %s on %s: %w", purpose, address, err)
	}
	if !resolved.IP.IsLoopback() && !mayBeRemote {
		return nil, fmt.Errorf("refusing to listen for %s on %s: it has no authentication, so anyone who reaches that address would be let in. "+
			"Use a loopback address, turn on authentication (docs/security.md), or insist with --allow-anonymous", purpose, address)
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
			return fmt.Errorf("cannot listen for %s: %w. If another broker has the port, stop it, or give other addresses with --listen and --admin", e.purpose, err)
		}
		if e.socket = socket; e.tls != nil {
			e.socket = tls.NewListener(socket, e.tls)
		}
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
