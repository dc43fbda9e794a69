// The partitioner tenants gives each big tenant a partition of its own. The record key names the tenant.
package main

import (
	"slices"
	"strings"

	"weir/sdk"
)

func init() { sdk.RegisterSetup(setup) }

func setup(p *sdk.Params) sdk.Policy {
	list := p.String("big", "", "the tenants that get the first partitions, with commas between")
	big := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	return sdk.Partitioner{Homes: true, Place: func(k sdk.Key) int {
		own := min(len(big), k.Partitions()-1) // the others need at least one
		if i := slices.Index(big[:own], string(k.Bytes())); i >= 0 {
			return i
		}
		if k.HasHome() && k.Home() >= own {
			return k.Home()
		}
		return own + sdk.Jump(k.Hash(), k.Partitions()-own)
	}}
}

func main() {}
