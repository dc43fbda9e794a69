package admin

import (
	"errors"
	"net/http"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
)

// failure is the reply to a request that did not succeed. Code is Kafka's, if the error has one.
type failure struct {
	Message string `json:"error"`
	Code    int16  `json:"code,omitempty"`
}

// err returns the error as the broker had it: the same words, and the same kind under errors.Is.
func (f failure) err() error {
	if f.Code == 0 {
		return errors.New(f.Message)
	}
	return fault.New(kerr.TypedErrorForCode(f.Code), "%s", f.Message)
}

// statusError is an error that chooses its own status.
type statusError struct {
	error
	status int
}

// IsNotFound reports whether err says that what was named does not exist.
func IsNotFound(err error) bool {
	return errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.GroupIDNotFound) || errors.Is(err, kerr.ResourceNotFound)
}

func statusOf(err error) int {
	if chosen, ok := errors.AsType[statusError](err); ok {
		return chosen.status
	}
	kind, _ := errors.AsType[*kerr.Error](err)
	switch {
	case kind == nil, kind == kerr.KafkaStorageError, kind == kerr.UnknownServerError:
		return http.StatusInternalServerError
	case kind == kerr.SaslAuthenticationFailed:
		return http.StatusUnauthorized
	case access.IsDenial(kind):
		return http.StatusForbidden
	case IsNotFound(kind):
		return http.StatusNotFound
	case kind == kerr.TopicAlreadyExists:
		return http.StatusConflict
	case kind.Retriable:
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}
