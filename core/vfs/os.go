package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// ErrLocked means that the data directory is claimed already.
var ErrLocked = errors.New("another process is using this data directory")

// Records are private to the user who runs the broker.
const (
	directoryMode = 0o700
	fileMode      = 0o600
)

// osFS is a directory of the operating system.
type osFS struct{ root string }

// OpenDir returns the directory at path. If it or its parents are missing, it makes them, durably.
func OpenDir(path string) (FS, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := makeDurably(root); err != nil {
		return nil, err
	}
	return osFS{root}, nil
}

func makeDurably(path string) error {
	if err := checkDirectory(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := osFS{filepath.Dir(path)}
	if err := makeDurably(parent.root); err != nil {
		return err
	}
	if err := parent.MakeDir(filepath.Base(path)); err != nil {
		return err
	}
	return parent.SyncDir(".")
}

func checkDirectory(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return pathError("open", path, unix.ENOTDIR)
	}
	return err
}

func (d osFS) Path(name string) string { return filepath.Join(d.root, name) }

func (d osFS) Open(name string) (File, error) { return d.open(name, unix.O_RDWR) }

func (d osFS) Create(name string) (File, error) { return d.open(name, unix.O_RDWR|unix.O_CREAT) }

func (d osFS) open(name string, flags int) (File, error) {
	file, err := openFile(d.Path(name), flags)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (d osFS) Rename(from, to string) error { return os.Rename(d.Path(from), d.Path(to)) }

func (d osFS) Remove(name string) error { return os.RemoveAll(d.Path(name)) }

func (d osFS) MakeDir(name string) error {
	err := os.Mkdir(d.Path(name), directoryMode)
	if errors.Is(err, fs.ErrExist) {
		return checkDirectory(d.Path(name))
	}
	return err
}

func (d osFS) List(dir string) ([]string, error) {
	directory, err := os.Open(d.Path(dir))
	if err != nil {
		return nil, err
	}
	names, err := directory.Readdirnames(0)
	slices.Sort(names)
	return names, errors.Join(err, directory.Close())
}

func (d osFS) SyncDir(dir string) error { return d.syncWith(dir, syncDirectory) }

func (d osFS) SyncAll() error { return d.syncWith(".", syncFileSystem) }

func (d osFS) syncWith(dir string, sync func(fd int) error) error {
	directory, err := openFile(d.Path(dir), unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	return errors.Join(directory.call("sync", sync), directory.Close())
}

// Lock locks the directory itself, so it writes nothing, and there is no lock file to delete by mistake.
func (d osFS) Lock() (io.Closer, error) {
	directory, err := openFile(d.root, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	err = directory.call("lock", func(fd int) error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) })
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = pathError("lock", d.root, ErrLocked)
	}
	if err != nil {
		return nil, errors.Join(err, directory.Close())
	}
	return directory, nil
}

func (d osFS) Space() (free, total int64, err error) {
	var stat unix.Statfs_t
	err = uninterrupted(func() error { return unix.Statfs(d.root, &stat) })
	blockSize := uint64(stat.Bsize)
	return int64(stat.Bavail * blockSize), int64(stat.Blocks * blockSize), pathError("measure", d.root, err)
}

// pathError names the operation and the file in err, unless err is nil.
func pathError(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: operation, Path: path, Err: err}
}
