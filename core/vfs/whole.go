package vfs

import (
	"errors"
	"path"
)

// ReadFile returns all the bytes of a file.
func ReadFile(fs FS, name string) (data []byte, err error) {
	file, err := fs.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	data = make([]byte, size)
	if _, err := file.ReadAt(data, 0); err != nil {
		return nil, err
	}
	return data, nil
}

// WriteFile replaces a file, durably. After a crash the file is whole, either old or new, and name+".tmp" may be left over.
func WriteFile(fs FS, name string, chunks ...[]byte) error {
	temporary := name + ".tmp"
	file, err := fs.Create(temporary)
	if err != nil {
		return err
	}
	if err = errors.Join(overwrite(file, chunks), file.Close()); err == nil {
		err = fs.Rename(temporary, name)
	}
	if err != nil {
		_ = fs.Remove(temporary) // only to give a full disk its space back; the first error is the one to report
		return err
	}
	return fs.SyncDir(path.Dir(name))
}

func overwrite(file File, chunks [][]byte) error {
	var size int64
	for _, chunk := range chunks {
		if _, err := file.WriteAt(chunk, size); err != nil {
			return err
		}
		size += int64(len(chunk))
	}
	if err := file.Truncate(size); err != nil {
		return err
	}
	return file.Sync()
}
