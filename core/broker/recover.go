package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"weir/core/commit"
	"weir/core/fault"
	"weir/core/home"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/vfs"
)

// madeByBroker matches the names of topics' directories, tables of homes and modules, which start with an id or a hash.
var madeByBroker = regexp.MustCompile(`^[0-9a-f]{32}`)

// recover restores the checkpoint, replays the journal after it, and readies the result for writing.
func (b *Broker) recover() error {
	if _, err := vfs.ReadFile(b.fs, formatFile); errors.Is(err, fs.ErrNotExist) {
		if err := b.setUp(); err != nil {
			return err
		}
	}
	// A killed process may have renamed a file, and not lived to sync that. What follows must not outlast it.
	if err := b.fs.SyncDir("."); err != nil {
		return err
	}
	checkpoint, err := journal.LoadCheckpoint(b.fs)
	if err != nil {
		return withRepairAdvice(err)
	}
	losses := &losses{fs: b.fs, checkpoint: checkpoint, logger: b.logger}
	b.topics.losses = losses
	end, err := b.replay(checkpoint)
	if err != nil {
		return withRepairAdvice(err)
	}
	b.topics.losses = nil
	losses.markLax()
	b.store.Recovered()

	// What a killed process left in the page cache is about to be served, so it has to be made as safe as the rest.
	logs := b.topics.logs()
	if err := b.store.Sync(logs, nil); err != nil {
		return err
	}
	for _, l := range logs {
		l.Inherit()
	}
	if b.journal, err = journal.Open(b.disk.vital, checkpoint, end, b.tuning.JournalFileBytes); err != nil {
		return err
	}
	b.salt = checkpoint.Salt
	b.pipeline = commit.New(commit.Options{Journal: b.journal, Store: b.store, Clock: b.clock, Wrote: b.noteWritten})
	crashed := !checkpoint.Clean || end != checkpoint.Position
	b.checkpoints.journalBytes.Store(losses.replayedBytes)
	b.checkpoints.storedBytes.Store(checkpoint.Bytes())
	if err := b.removeStrays(crashed); err != nil {
		return err
	}
	// New records will overwrite what the lost entries point at, so those entries must never be replayed again.
	if len(losses.torn) > 0 {
		if err := b.checkpoint(false); err != nil {
			return err
		}
	}
	// In this order, since resuming a topic may clear the mark that transactions are judged by.
	endings, err := b.judgeTransactions(crashed)
	if err != nil {
		return err
	}
	if err := b.resumeTopics(crashed); err != nil {
		return err
	}
	if err := b.resumeTransactions(endings); err != nil {
		return err
	}
	return b.openToProducers()
}

func withRepairAdvice(err error) error {
	if errors.Is(err, fault.ErrDamaged) {
		return fmt.Errorf("%w: `weir data verify` says what can be done", err)
	}
	return err
}

func (b *Broker) replay(checkpoint *journal.Checkpoint) (journal.Position, error) {
	var parts [256]journal.Part
	for _, part := range b.parts {
		parts[part.owner] = part.Part
		if snapshot, ok := checkpoint.Parts[part.owner]; ok {
			if err := part.Restore(snapshot); err != nil {
				return 0, fmt.Errorf("restoring %s: %w", b.fs.Path(journal.CheckpointFile), err)
			}
		}
	}
	return journal.Replay(b.fs, checkpoint, func(entry journal.Entry) error {
		part := parts[entry.Owner]
		if part == nil {
			return fmt.Errorf("an entry belongs to part %d, which this release does not have", entry.Owner)
		}
		b.topics.losses.advance(entry)
		if err := part.Apply(entry.Body); err != nil {
			return err
		}
		return b.store.Relieve()
	})
}

// removeStrays deletes the files that a crash left, and that nothing refers to.
func (b *Broker) removeStrays(crashed bool) error {
	wanted := map[string]bool{}
	for _, t := range slices.Concat(b.topics.all(), b.topics.deleted) {
		wanted[t.dir.Name()] = true
		for _, layer := range t.history.Current().Homes {
			wanted[layer.File] = true
		}
		if crashed {
			if err := t.dir.RemoveStrays(t.view.Load().logs()); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, v := range b.topics.storedVersions() {
		wanted[moduleFile(v.name, v.hash)] = true
	}
	for _, dir := range []string{log.TopicsDir, home.Dir, modulesDir} {
		names, err := b.fs.List(dir)
		if err != nil {
			return err
		}
		for _, name := range names {
			// The pattern keeps a user's own files safe, should a data directory share a folder with them.
			if path := dir + "/" + name; !wanted[path] && madeByBroker.MatchString(name) {
				if err := b.fs.Remove(path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
