package broker

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"

	"weir/core/home"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/vfs"
)

// backedUp matches the names that follow FORMAT in a backup. None of them can lead out of the data directory.
var backedUp = regexp.MustCompile(`^(checkpoint|(modules|homes)/[0-9a-f]{32}[\w.-]*|topics/[0-9a-f]{32}/[\d-]+\.log)$`)

// Restore makes a data directory of an empty one and a backup, and checks all of it. After an error the directory is
// empty again.
func Restore(disk vfs.FS, backup io.Reader) (report DataReport, err error) {
	lock, err := disk.Lock()
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	names, err := disk.List(".")
	if err != nil {
		return report, err
	}
	if slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" }) {
		return report, fmt.Errorf("%s is not empty: restore to a new directory, or move that one away first", disk.Path("."))
	}
	if err = unpack(disk, tar.NewReader(backup)); err == nil {
		report, err = inspect(disk, (*inspection).acceptRestored)
	}
	if err == nil {
		return report, writeFormat(disk)
	}
	for _, name := range []string{journal.CheckpointFile, journal.Dir, home.Dir, modulesDir, log.TopicsDir} {
		err = errors.Join(err, disk.Remove(name))
	}
	return report, err
}

func unpack(disk vfs.FS, archive *tar.Reader) error {
	if first, err := archive.Next(); err != nil || first.Name != formatFile {
		return errors.New("this is no backup that `weir backup` made; if it was compressed, uncompress it first")
	}
	format, _ := io.ReadAll(io.LimitReader(archive, 64)) // what cannot be read is no version
	if err := errors.Join(checkVersion(format, "the backup"), makeDirectories(disk)); err != nil {
		return err
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return startJournal(disk)
		}
		if err == nil {
			err = unpackFile(disk, header, archive)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, tar.ErrHeader) {
			return fmt.Errorf("the backup is cut short or damaged: %w", err)
		} else if err != nil {
			return err
		}
	}
}

func unpackFile(disk vfs.FS, header *tar.Header, contents io.Reader) error {
	if header.Typeflag != tar.TypeReg || !backedUp.MatchString(header.Name) {
		return fmt.Errorf("the backup holds %.200q, which has no place in a data directory", header.Name)
	}
	if err := disk.MakeDir(path.Dir(header.Name)); err != nil {
		return err
	}
	return vfs.Fill(disk, header.Name, contents)
}

// startJournal points the checkpoint at an empty journal.
func startJournal(disk vfs.FS) error {
	checkpoint, err := journal.LoadCheckpoint(disk)
	if err != nil {
		return fmt.Errorf("the backup is not whole: %w", err)
	}
	if checkpoint.Position, err = journal.Create(disk); err != nil {
		return err
	}
	return errors.Join(checkpoint.Store(disk), disk.SyncAll())
}

// acceptRestored refuses any damage, and makes the indexes, which a backup leaves out.
func (in *inspection) acceptRestored() error {
	for _, finding := range in.Findings {
		if !finding.Harmless {
			return fmt.Errorf("the backup is not whole: %s: %s", finding.Subject, finding.Problem)
		}
	}
	in.Findings = in.Findings[:0]
	return in.mend()
}
