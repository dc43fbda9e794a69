package admin

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"weir/core/catalog"
)

const (
	maxReplyBytes = 256 << 20
	// readyTimeout is how long a listener has to show that it is a broker's.
	readyTimeout = 15 * time.Second
)

// ErrUnreachable marks the errors that did not come from a broker.
var ErrUnreachable = errors.New("no broker answers")

// direct uses no proxy and follows no redirect, so a module or a password goes only to the address that was named.
func (c Client) direct() *http.Client {
	const patience = 10 * time.Second
	return &http.Client{
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: patience}).DialContext, TLSClientConfig: c.TLS, DisableKeepAlives: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Client calls a broker's HTTP listener.
type Client struct {
	// Addr is the listener's HOST:PORT.
	Addr string
	// User is empty to give no password.
	User, Password string
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

// Ready returns nil if a broker serves at the address. Unlike the other calls, it does not wait long.
func (c Client) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	state, err := ask[map[string]any](ctx, c, http.MethodGet, "/readyz", nil)
	if err == nil && state["ready"] != true {
		return fmt.Errorf("%w at %s: another HTTP server does", ErrUnreachable, c.Addr)
	}
	return err
}

// ask sends a request, with a JSON body unless that is nil, and returns the reply.
func ask[Reply any](ctx context.Context, c Client, method, path string, body any) (reply Reply, err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return reply, err
		}
	}
	err = c.call(ctx, method, path, encoded, &reply)
	return reply, err
}

// askTopic is ask for a path below /topics/TOPIC. Checking the name keeps it from leading to any other path.
func askTopic[Reply any](ctx context.Context, c Client, method, topic, below string, body any) (reply Reply, err error) {
	if err := catalog.CheckTopicName(topic); err != nil {
		return reply, err
	}
	return ask[Reply](ctx, c, method, "/topics/"+topic+below, body)
}

func (c Client) call(ctx context.Context, method, path string, body []byte, result any) error {
	return c.exchange(ctx, method, path, body, func(response *http.Response) (bool, error) {
		return decodeReply(response, result), nil
	})
}

func decodeReply(response *http.Response, result any) bool {
	return json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(result) == nil
}

// exchange sends a request, and has read take a reply that says it succeeded.
func (c Client) exchange(ctx context.Context, method, path string, body []byte, read func(*http.Response) (understood bool, err error)) error {
	scheme := "http://"
	if c.TLS != nil {
		scheme = "https://"
	}
	address := strings.TrimSuffix(strings.TrimPrefix(c.Addr, scheme), "/")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("%w at %q, which is not HOST:PORT", ErrUnreachable, c.Addr)
	}
	request, err := http.NewRequestWithContext(ctx, method, scheme+address+path, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("%w at %q: %w", ErrUnreachable, c.Addr, errors.Unwrap(err))
	}
	request.Host = "localhost" // the broker refuses other names, which only a browser is bound to send
	if c.User != "" {
		request.SetBasicAuth(c.User, c.Password)
	}
	response, err := c.direct().Do(request)
	if err != nil {
		return unanswered(address, errors.Unwrap(err))
	}
	defer response.Body.Close()
	var failed failure
	switch {
	case response.StatusCode == http.StatusOK:
		if understood, err := read(response); understood {
			return err
		}
	case decodeReply(response, &failed) && failed.Message != "":
		return failed.err()
	case response.StatusCode == http.StatusBadRequest && c.TLS == nil:
		return fmt.Errorf("%w plain HTTP at %s: if the broker has TLS, give --tls-ca or --tls", ErrUnreachable, address)
	}
	return fmt.Errorf("%w at %s: another HTTP server, or another version of Weir, does (status %d)", ErrUnreachable, address, response.StatusCode)
}

// Untrusted is the error for a listener whose certificate fails its check.
func Untrusted(address string, cause error) error {
	return fmt.Errorf("the certificate at %s is not trusted (%w): check --tls-ca, and use a name that the certificate has", address, cause)
}

func unanswered(address string, cause error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return Untrusted(address, cause)
	}
	if failed, ok := errors.AsType[*net.OpError](cause); ok && failed.Op == "dial" {
		return fmt.Errorf("%w at %s (%w): check that `weir serve` is running", ErrUnreachable, address, failed.Err)
	}
	return fmt.Errorf("%w HTTP at %s (%w): either that is the Kafka port, or the broker has stopped, or only one side uses TLS", ErrUnreachable, address, cause)
}
