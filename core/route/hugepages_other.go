//go:build !linux

package route

func preferHugePages[T any]([]T) {}
