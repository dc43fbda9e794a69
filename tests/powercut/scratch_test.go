//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADirectoryThatIsNotOnTheScratchImageIsRefused(t *testing.T) {
	s := scratch{mountPoint: t.TempDir()}
	s.image = filepath.Join(s.mountPoint, "disk.img")
	image, err := os.Create(s.image)
	if err != nil {
		t.Fatal(err)
	}
	defer image.Close()
	if s.checkOwn(int(image.Fd())) == nil {
		t.Fatal("it passes for the scratch file system")
	}
}
