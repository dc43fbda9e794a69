// Package config turns the command line and the configuration file into what a node needs to start.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"weir/core/catalog"
	"weir/core/fault"
)

// What a node uses when neither a flag nor the file says otherwise.
const (
	DefaultDataDir = "data"
	DefaultListen  = "127.0.0.1:9092"
	DefaultAdmin   = "127.0.0.1:9644"
)

// Flags are the flags of `weir serve`. An empty one was not given.
type Flags struct {
	// Path names the configuration file.
	Path                     string
	DataDir, PluginDir       string
	Listen, Advertise, Admin string
	AllowAnonymous           bool
	// These are about the first listener, as Listen and Advertise are.
	Authentication string
	TLS            TLS
	AllowedHosts   string
}

// Config is the flags over the file over the defaults.
type Config struct {
	Startup
	// Topics is what the file says of topics. A running node can take it up.
	Topics catalog.File

	document *document
}

// Startup is the part of a Config that only a start takes up.
type Startup struct {
	DataDir string
	// PluginDir is "" if no directory is watched.
	PluginDir string
	Admin     string
	// AllowedHosts and AllowedOrigins are further names that an HTTP request may carry.
	AllowedHosts, AllowedOrigins []string
	// Listeners has at least one, in the file's order.
	Listeners []Listener
	Limits    catalog.Limits
}

// Listener is one address at which Kafka clients are served.
type Listener struct {
	Name, Listen string
	// Advertise is "" for the address that each connection arrived on.
	Advertise string
	// Authentication is SASL, MutualTLS, or "" for none.
	Authentication string
	TLS            TLS
}

// Load reads the file that flags name, if any, and lays the flags over it. An error in the file names its line.
func Load(flags Flags) (*Config, error) {
	c := &Config{Startup: Startup{DataDir: DefaultDataDir, Admin: DefaultAdmin, Limits: catalog.DefaultLimits()}}
	if flags.Path != "" {
		if err := c.read(flags.Path); err != nil {
			return nil, err
		}
	}
	if len(c.Listeners) == 0 {
		c.Listeners = []Listener{{Name: "default", Listen: DefaultListen}}
	}
	c.DataDir = cmp.Or(flags.DataDir, c.DataDir)
	c.PluginDir = cmp.Or(flags.PluginDir, c.PluginDir)
	for _, flag := range []struct {
		name, value string
		set         func(*string, string) error
		field       *string
	}{
		{"--listen", flags.Listen, setAddress, &c.Listeners[0].Listen},
		{"--advertise", flags.Advertise, setAdvertised, &c.Listeners[0].Advertise},
		{"--admin", flags.Admin, setAddress, &c.Admin},
		{"--authentication", flags.Authentication, setAuthentication, &c.Listeners[0].Authentication},
		{"--tls-certificate", flags.TLS.Certificate, setText, &c.Listeners[0].TLS.Certificate},
		{"--tls-key", flags.TLS.Key, setText, &c.Listeners[0].TLS.Key},
		{"--tls-client-ca", flags.TLS.ClientCA, setText, &c.Listeners[0].TLS.ClientCA},
		{"--allowed-hosts", flags.AllowedHosts, func(_ *string, list string) error { return setHosts(&c.AllowedHosts, list) }, nil},
	} {
		if flag.value == "" {
			continue
		}
		if err := flag.set(flag.field, flag.value); err != nil {
			return nil, fmt.Errorf("%s: %w", flag.name, err)
		}
	}
	for _, l := range c.Listeners {
		if err := l.checkSecurity(); err != nil {
			return nil, fmt.Errorf("listener %q: %w", l.Name, err)
		}
	}
	return c, nil
}

// Locate names the file, and if it can the line, in an error with which the broker refused c.Topics.
func (c *Config) Locate(err error) error {
	refusal, ok := errors.AsType[*catalog.FileError](err)
	if !ok {
		return c.document.errorAt(nil, err)
	}
	section := []string{defaultsSection}
	if refusal.Topic != "" {
		section = []string{topicsSection, refusal.Topic}
	}
	return c.document.errorAt(c.document.find(section, fault.Settings(err)...), err)
}

func setAddress(field *string, address string) error {
	_, _, err := splitAddress(address)
	*field = address
	return err
}

func setAdvertised(field *string, address string) error {
	host, port, err := splitAddress(address)
	if err == nil && (host == "" || port == 0 || net.ParseIP(host).IsUnspecified()) {
		return fmt.Errorf("clients cannot connect to %q: advertise a host and a port that they can reach", address)
	}
	*field = address
	return err
}

func splitAddress(address string) (host string, port uint64, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.ParseUint(digits, 10, 16)
	}
	if err != nil || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == '/' }) {
		return "", 0, fmt.Errorf("%.80q is not HOST:PORT with a port up to 65535, such as %s or [::1]:9092",
			address, DefaultListen)
	}
	return host, port, nil
}
