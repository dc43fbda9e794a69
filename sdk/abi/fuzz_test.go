package abi

import "testing"

// FuzzDescription reads any reply of a plugin. It may not yield more than its bytes could hold.
func FuzzDescription(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\xff\xff\xff\x7f\x01\x00\x00\x00n\x00\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		r := NewReader(reply)
		if d := r.Description(); len(d.Params) > len(reply)/12+1 {
			t.Fatalf("%d bytes gave %d parameters", len(reply), len(d.Params))
		}
	})
}
