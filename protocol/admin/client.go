package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const maxReplyBytes = 16 << 20

// direct uses no proxy and follows no redirect, so a module goes only to the address that was named.
var direct = &http.Client{
	Transport:     &http.Transport{DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client calls a broker's HTTP listener.
type Client struct {
	// Addr is the listener's HOST:PORT.
	Addr string
}

// LoadPlugin makes wasm the current version of the named plugin. It returns once the topics that use it have switched.
func (c Client) LoadPlugin(ctx context.Context, name string, wasm []byte) (Plugin, error) {
	var loaded Plugin
	err := c.call(ctx, http.MethodPut, "/plugins/"+url.PathEscape(name), wasm, &loaded)
	return loaded, err
}

func (c Client) call(ctx context.Context, method, path string, body []byte, result any) error {
	address := strings.TrimSuffix(strings.TrimPrefix(c.Addr, "http://"), "/")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("the admin address %q is not HOST:PORT", c.Addr)
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Host = "localhost" // the broker refuses other names, which only a browser is bound to send
	response, err := direct.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from %s: is `weir serve` running, and is this its admin address? (%w)", address, errors.Unwrap(err))
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	var failed failure
	if response.StatusCode == http.StatusOK && decoder.Decode(result) == nil {
		return nil
	} else if decoder.Decode(&failed) == nil && failed.Message != "" {
		return errors.New(failed.Message)
	}
	return fmt.Errorf("%s did not answer as a Weir broker does (HTTP %d)", address, response.StatusCode)
}
