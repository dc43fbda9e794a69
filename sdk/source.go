//go:build !wasip1

package sdk

import "embed"

// Source holds the SDKs that `weir plugin new` copies into projects: this one, and those in the folders rust and c.
//
//go:embed *.go abi/*.go rust/*.toml rust/src c
var Source embed.FS
