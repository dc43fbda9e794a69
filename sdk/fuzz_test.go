package sdk

import (
	"bytes"
	"testing"
)

// FuzzHeaders wants a header to be a part of the bytes that it was read from, whatever those are.
func FuzzHeaders(f *testing.F) {
	f.Add(Record{}.WithHeader("a", nil).WithHeader("tenant", []byte("7")).Headers, "tenant")
	f.Fuzz(func(t *testing.T, headers []byte, name string) {
		if value := (Record{Headers: headers}).Header(name); !bytes.Contains(headers, value) {
			t.Fatalf("the header is %q", value)
		}
	})
}
