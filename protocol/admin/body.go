package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"weir/core/broker"
)

// maxBodyBytes bounds a request in JSON.
const maxBodyBytes = 4 << 20

// withBody decodes a request's JSON for serve. An unknown field is refused, since it would do nothing.
func withBody[Body any](serve func(*server, *broker.Session, *http.Request, Body) (any, error)) func(*server, *broker.Session, *http.Request) (any, error) {
	return func(s *server, session *broker.Session, r *http.Request) (any, error) {
		var body Body
		decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&body)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, statusError{fmt.Errorf("the request is larger than the limit of %d MiB", maxBodyBytes>>20), http.StatusRequestEntityTooLarge}
		}
		if err != nil {
			return nil, statusError{fmt.Errorf("the request's JSON: %w", err), http.StatusBadRequest}
		}
		return serve(s, session, r, body)
	}
}
