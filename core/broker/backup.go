package broker

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"slices"
	"time"

	"weir/core/access"
	"weir/core/journal"
	"weir/core/vfs"
)

// Backup is the broker's durable state at one moment. Its files are not deleted until Close.
//
// It is written as a tar archive of FORMAT, a checkpoint, and the modules, tables of homes and segments that the
// checkpoint refers to, under their names in the data directory. Segments end where the checkpoint has them end.
type Backup struct {
	storedFiles
	fs         vfs.FS
	taken      time.Time
	checkpoint *journal.Checkpoint
	release    func() error
}

// Backup takes a backup, which holds all that was acknowledged before the call. The broker goes on serving.
func (b *Broker) Backup(s *Session) (*Backup, error) {
	if err := s.Authorize(access.AlterCluster, ""); err != nil {
		return nil, err
	}
	backup := &Backup{fs: b.fs, taken: b.clock.Now(), release: func() error { return nil }}
	var err error
	backup.checkpoint, err = b.checkpointWith(false, func() {
		backup.storedFiles = b.topics.storedFiles()
		names := slices.Clone(backup.whole)
		for _, segment := range backup.segments {
			names = append(names, segment.Name)
		}
		backup.release = b.pins.Pin(names)
	})
	if err != nil {
		b.pipeline.Fail(err)
		return nil, errors.Join(err, backup.Close())
	}
	return backup, nil
}

// Close deletes the files that were kept only for the backup.
func (k *Backup) Close() error { return k.release() }

// Send writes the archive. It checks each batch, so that damage is not copied unnoticed.
func (k *Backup) Send(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(buffered)
	if err := errors.Join(k.addFile(archive, formatFile), k.addBytes(archive, journal.CheckpointFile, k.checkpoint.Encode())); err != nil {
		return err
	}
	for _, name := range k.whole {
		if err := k.addFile(archive, name); err != nil {
			return err
		}
	}
	for _, segment := range k.segments {
		if err := k.begin(archive, segment.Name, segment.Bytes); err != nil {
			return err
		}
		if err := segment.CopyTo(archive); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffered.Flush())
}

func (k *Backup) begin(archive *tar.Writer, name string, size int64) error {
	return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: k.taken})
}

func (k *Backup) addBytes(archive *tar.Writer, name string, data []byte) error {
	err := k.begin(archive, name, int64(len(data)))
	if err == nil {
		_, err = archive.Write(data)
	}
	return err
}

func (k *Backup) addFile(archive *tar.Writer, name string) error {
	file, err := k.fs.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read
	size, err := file.Size()
	if err == nil {
		err = k.begin(archive, name, size)
	}
	if err == nil {
		_, err = io.Copy(archive, io.NewSectionReader(file, 0, size))
	}
	return err
}
