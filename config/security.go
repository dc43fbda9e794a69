package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"weir/core/catalog"
)

// The ways in which a listener learns who a client is. With none, the field is empty.
const (
	SASL      = "sasl"
	MutualTLS = "mtls"
)

// TLS names PEM files. With no Certificate, a listener is not encrypted.
type TLS struct {
	Certificate, Key string
	// ClientCA has the authorities that sign clients' certificates.
	ClientCA string
}

// Secured reports whether any listener has authentication, which turns ACLs on for them all.
func (s Startup) Secured() bool {
	return slices.ContainsFunc(s.Listeners, func(l Listener) bool { return l.Authentication != "" })
}

// AdminTLS returns the files that HTTP shares with the Kafka listeners: the first certificate, and the first authority.
func (s Startup) AdminTLS() (files TLS) {
	for _, l := range slices.Backward(s.Listeners) {
		if l.TLS.Certificate != "" {
			files.Certificate, files.Key = l.TLS.Certificate, l.TLS.Key
		}
		if l.TLS.ClientCA != "" {
			files.ClientCA = l.TLS.ClientCA
		}
	}
	return files
}

// AdminHosts returns the names by which HTTP may be reached: those that are listed, and those that are advertised.
func (s Startup) AdminHosts() []string {
	hosts := slices.Clone(s.AllowedHosts)
	for _, l := range s.Listeners {
		if host, _, err := net.SplitHostPort(l.Advertise); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func setAuthentication(field *string, value string) error {
	switch *field = strings.ToLower(value); *field {
	case "none":
		*field = ""
	case SASL, MutualTLS:
	default:
		return fmt.Errorf("authentication is none, %s or %s, not %.80q", SASL, MutualTLS, value)
	}
	return nil
}

func setText(field *string, value string) error {
	*field = value
	return nil
}

// checkSecurity refuses a listener that would be less safe than it looks.
func (l Listener) checkSecurity() error {
	switch {
	case (l.TLS.Certificate == "") != (l.TLS.Key == ""):
		return errors.New("TLS needs both tls-certificate and tls-key")
	case l.Authentication == MutualTLS && (l.TLS.Certificate == "" || l.TLS.ClientCA == ""):
		return errors.New("authentication by mtls needs tls-certificate, tls-key and tls-client-ca")
	case l.Authentication != MutualTLS && l.TLS.ClientCA != "":
		return errors.New("tls-client-ca has no effect unless authentication is mtls")
	}
	return nil
}

func setHosts(field *[]string, list string) error {
	*field = catalog.ListItems(list)
	for _, host := range *field {
		if strings.ContainsAny(host, ":/*") {
			return fmt.Errorf("an allowed host is a whole name with no port, such as weir.example.com, not %.80q", host)
		}
	}
	return nil
}

func setOrigins(field *[]string, list string) error {
	*field = catalog.ListItems(list)
	for _, origin := range *field {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(origin, parsed.Scheme+"://"+parsed.Host) || strings.Contains(origin, "*") {
			return fmt.Errorf("an allowed origin is a scheme and a whole name, such as https://weir.example.com, not %.80q", origin)
		}
	}
	return nil
}
