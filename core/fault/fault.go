// Package fault gives an error a kind, in Kafka's vocabulary, beside a message in plain words.
package fault

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// ErrDamaged marks stored bytes that are not what was written.
var ErrDamaged = errors.New("damaged data")

type kinded struct {
	kind  *kerr.Error
	cause error
}

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.cause} }

// New returns an error that reads as fmt.Errorf(format, args...) and matches kind under errors.Is.
func New(kind *kerr.Error, format string, args ...any) error {
	return &kinded{kind: kind, cause: fmt.Errorf(format, args...)}
}

// Damaged reports damage at a byte position of a file.
func Damaged(path string, position int64, format string, args ...any) error {
	return New(kerr.KafkaStorageError, "%w in %s at byte %d: %w", ErrDamaged, path, position, fmt.Errorf(format, args...))
}

// Code returns Kafka's error code for err: 0 for nil, and UNKNOWN_SERVER_ERROR for an error without a kind.
func Code(err error) int16 {
	if err == nil {
		return 0
	}
	if kind, ok := errors.AsType[*kerr.Error](err); ok {
		return kind.Code
	}
	return kerr.UnknownServerError.Code
}

type about struct {
	error
	settings []string
}

func (e *about) Unwrap() error { return e.error }

// About notes the settings that err refuses, the likeliest culprit first. It leaves the message, and nil, as they are.
func About(err error, settings ...string) error {
	if err == nil {
		return nil
	}
	return &about{err, settings}
}

// Settings returns what About last noted of err, if anything.
func Settings(err error) []string {
	if noted, ok := errors.AsType[*about](err); ok {
		return noted.settings
	}
	return nil
}
