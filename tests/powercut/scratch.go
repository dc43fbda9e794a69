//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"weir/tests/harness/proc"
)

const (
	imageBytes = 4 << 30
	// EXT4_IOC_SHUTDOWN with EXT4_GOING_FLAGS_NOLOGFLUSH stops a file system without writing its data or its journal.
	ext4Shutdown, noLogFlush = 0x8004587d, 2
)

// scratch is an ext4 file system in a sparse file, on a loop device of its own.
type scratch struct {
	image, device, mountPoint string
	mounted                   bool
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	text, err := proc.Command(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", program, err, text)
	}
	return strings.TrimSpace(string(text)), nil
}

func newScratch(ctx context.Context, image, mountPoint string) (*scratch, error) {
	if err := errors.Join(os.WriteFile(image, nil, 0o600), os.Truncate(image, imageBytes), os.Mkdir(mountPoint, 0o700)); err != nil {
		return nil, err
	}
	if _, err := output(ctx, "mkfs.ext4", "-q", image); err != nil {
		return nil, err
	}
	device, err := output(ctx, "losetup", "--find", "--show", image)
	if err != nil {
		return nil, fmt.Errorf("no loop device is to be had: %w", err)
	}
	s := &scratch{image: image, device: device, mountPoint: mountPoint}
	if err := s.remount(); err != nil {
		return nil, errors.Join(err, s.close(ctx))
	}
	return s, nil
}

func (s *scratch) unmount() error {
	if !s.mounted {
		return nil
	}
	err := unix.Unmount(s.mountPoint, 0)
	s.mounted = err != nil
	return os.NewSyscallError("umount", err)
}

func (s *scratch) remount() error {
	if err := s.unmount(); err != nil {
		return err
	}
	err := unix.Mount(s.device, s.mountPoint, "ext4", 0, "")
	s.mounted = err == nil
	return os.NewSyscallError("mount", err)
}

func (s *scratch) close(ctx context.Context) error {
	unmounting := s.unmount()
	_, err := output(ctx, "losetup", "--detach", s.device)
	return errors.Join(unmounting, err)
}

// cutPower stops the file system, and drops all that it has not written.
func (s *scratch) cutPower() error {
	root, err := os.Open(s.mountPoint)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := s.checkOwn(int(root.Fd())); err != nil {
		return err
	}
	return os.NewSyscallError("shutdown", unix.IoctlSetPointerInt(int(root.Fd()), ext4Shutdown, noLogFlush))
}

// checkOwn refuses a descriptor on any other file system, which the shutdown would stop just as well.
func (s *scratch) checkOwn(fd int) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	backing, err := os.ReadFile(fmt.Sprintf("/sys/dev/block/%d:%d/loop/backing_file", unix.Major(stat.Dev), unix.Minor(stat.Dev)))
	if err == nil && sameFile(strings.TrimSuffix(string(backing), "\n"), s.image) {
		return nil
	}
	return fmt.Errorf("%s is not on the scratch image %s, so it is left alone", s.mountPoint, s.image)
}

func sameFile(one, other string) bool {
	first, firstErr := os.Stat(one)
	second, secondErr := os.Stat(other)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
