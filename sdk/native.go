//go:build !wasip1

package sdk

// register has nobody to tell in a native build: tests call the policy themselves.
func register(Setup) {}
