//go:build !wasip1

package sdk

import "embed"

// Source holds this SDK's files, which `weir plugin new` copies into a project, leaving out tests and this file.
//
//go:embed *.go abi/*.go
var Source embed.FS
