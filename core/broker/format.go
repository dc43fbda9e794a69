package broker

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"weir/core/home"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/vfs"
)

// formatFile holds the version of everything else in the data directory, as a decimal number and a newline. It is
// written last when a directory is set up, so one without it holds no data.
const (
	formatFile    = "FORMAT"
	formatVersion = 1
)

// checkFormat refuses a data directory that this release might misread. It changes nothing.
func checkFormat(disk vfs.FS) error {
	text, err := vfs.ReadFile(disk, formatFile)
	if errors.Is(err, fs.ErrNotExist) {
		return checkUnused(disk)
	}
	if err != nil {
		return err
	}
	return checkVersion(text, disk.Path(formatFile))
}

// checkVersion checks the contents of a formatFile, which messages call by the name source.
func checkVersion(text []byte, source string) error {
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case err != nil || version < 1:
		return fmt.Errorf("%s should hold the format version of the data, but holds %.40q", source, text)
	case version > formatVersion:
		return fmt.Errorf("%s has format version %d, and this release reads up to version %d: use a newer weir", source, version, formatVersion)
	}
	return nil
}

func writeFormat(disk vfs.FS) error {
	return vfs.WriteFile(disk, formatFile, fmt.Appendln(nil, formatVersion))
}

func makeDirectories(disk vfs.FS) error {
	return errors.Join(disk.MakeDir(log.TopicsDir), disk.MakeDir(home.Dir), disk.MakeDir(modulesDir))
}

// checkUnused refuses to set up a directory that a broker has served.
func checkUnused(disk vfs.FS) error {
	topics, _ := disk.List(log.TopicsDir)
	if len(topics) > 0 || journal.Used(disk) {
		return fmt.Errorf("%s holds data, but %s is missing: restore that file, or choose an empty directory",
			disk.Path("."), disk.Path(formatFile))
	}
	return nil
}

// setUp makes an empty directory a data directory. It can be repeated after a crash.
func (b *Broker) setUp() error {
	if err := makeDirectories(b.fs); err != nil {
		return err
	}
	position, err := journal.Create(b.fs)
	if err != nil {
		return err
	}
	id, salt := b.randomID(), b.randomID()
	b.topics.clusterID = base64.RawURLEncoding.EncodeToString(id[:])
	first := journal.Checkpoint{
		Position: position, Salt: binary.BigEndian.Uint32(salt[:]), Clean: true,
		Parts: map[journal.Owner][]byte{ownerTopics: b.topics.Freeze()()},
	}
	if err := first.Store(b.fs); err != nil {
		return err
	}
	return writeFormat(b.fs)
}
