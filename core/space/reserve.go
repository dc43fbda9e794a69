package space

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"weir/core/vfs"
)

// Dir holds the reserve: empty files with numbers for names, each of which has blocks set aside.
const Dir = "reserve"

// The reserve is spent a piece at a time, so that a program that goes on filling the disk gets little of it.
const piecesPerMargin = 8

type reserve struct {
	fs         vfs.FS
	pieceBytes int64

	mu     sync.Mutex
	found  bool
	pieces int64
}

func pieceName(number int64) string { return Dir + "/" + strconv.FormatInt(number, 10) }

// find takes over the pieces that are there. Their blocks are asked for again, since a copy or a power cut drops them.
func (r *reserve) find() error {
	if r.found {
		return nil
	}
	names, err := r.fs.List(Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for slices.Contains(names, strconv.FormatInt(r.pieces, 10)) {
		if err := r.add(); err != nil {
			return err
		}
	}
	r.found = true
	return nil
}

func (r *reserve) add() error {
	if err := r.fs.MakeDir(Dir); err != nil {
		return err
	}
	file, err := r.fs.Create(pieceName(r.pieces))
	if err != nil {
		return err
	}
	file.Reserve(0, r.pieceBytes)
	r.pieces++
	return file.Close()
}

func (r *reserve) drop() error {
	err := r.fs.Remove(pieceName(r.pieces - 1))
	if err == nil {
		r.pieces--
	}
	return err
}

// hold brings the reserve to a size, as far as that leaves keep bytes free. It returns the free bytes, less what the
// reserve still lacks.
func (r *reserve) hold(bytes, keep int64) (free int64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.find(); err != nil {
		return 0, err
	}
	if free, _, err = r.fs.Space(); err != nil {
		return 0, err
	}
	wanted := (bytes + r.pieceBytes - 1) / r.pieceBytes
	// While there is plenty of room a surplus stays, since it is soon wanted again.
	for ; err == nil && r.pieces > wanted && free < 4*keep; free += r.pieceBytes {
		err = r.drop()
	}
	for ; err == nil && r.pieces < wanted && free-r.pieceBytes >= keep; free -= r.pieceBytes {
		err = r.add()
	}
	if isFull(err) {
		return 0, nil // there are blocks, but no inodes or no quota
	}
	return free - max(wanted-r.pieces, 0)*r.pieceBytes, err
}

// spend gives a piece back to the disk, and reports whether there was one.
func (r *reserve) spend() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.find() == nil && r.pieces > 0 && r.drop() == nil
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
