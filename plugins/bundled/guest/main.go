// Command guest is one bundled policy as a WASM plugin:
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -ldflags "-X main.name=sticky" ./plugins/bundled/guest
package main

import (
	"weir/plugins/bundled"
	"weir/sdk"
)

var name string

func init() { sdk.RegisterSetup(bundled.All()[name]) }

func main() {}
