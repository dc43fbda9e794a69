// The partitioner order-by-field keeps records in order by a header or a JSON field, whatever their record keys.
package main

import (
	"encoding/json"

	"weir/sdk"
)

func init() { sdk.RegisterSetup(setup) }

func setup(p *sdk.Params) sdk.Policy {
	name := p.String("name", "account", "the header, or else the top-level JSON field, to keep order by")
	return sdk.Partitioner{
		Key: func(r sdk.Record) []byte {
			if header := r.Header(name); header != nil {
				return header
			}
			return field(r.Value, name)
		},
		Homes: true,
		Place: func(k sdk.Key) int {
			if k.HasHome() {
				return k.Home()
			}
			return sdk.Jump(k.Hash(), k.Partitions())
		},
	}
}

// field returns a string without its quotes, so that it matches a header, and any other value as it is written.
// It returns nil, which leaves the record where its producer put it, if the field is missing or null.
func field(document []byte, name string) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(document, &fields) != nil || string(fields[name]) == "null" {
		return nil
	}
	var text string
	if json.Unmarshal(fields[name], &text) == nil {
		return []byte(text)
	}
	return fields[name]
}

func main() {}
