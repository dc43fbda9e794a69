package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/fault"
	"weir/core/home"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/policy"
	"weir/core/vfs"
)

// DataReport is the outcome of reading a whole data directory.
type DataReport struct {
	Topics   int        `json:"topics"`
	Segments int        `json:"segments"`
	Bytes    int64      `json:"bytes"`
	Findings []*Finding `json:"findings"`
	// Aside is the directory in which a repair kept what it removed, if it removed anything.
	Aside string `json:"aside,omitempty"`
}

// Finding is one flaw in a data directory.
type Finding struct {
	// Subject is what the flaw affects, and Problem names its file and byte.
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	// Remedy is what a repair does about it, if it is Repairable, and otherwise what the operator can do.
	Remedy     string `json:"remedy"`
	Repairable bool   `json:"repairable"`
	// Harmless flaws are those that the broker mends by itself.
	Harmless bool `json:"harmless"`
}

// inspection is a data directory's state, recovered with no change to the disk, and what is wrong with it.
type inspection struct {
	*Broker
	DataReport
	// mends put right what the findings describe.
	mends []func(*repair) error
}

// noPlugins is the host of a broker that serves nobody, and so consults no policy.
type noPlugins struct{ policy.Host }

func (noPlugins) Bundled() map[string]policy.Module { return nil }

// Verify checks every stored byte of a data directory that no broker is using, and changes nothing.
func Verify(disk vfs.FS) (DataReport, error) {
	return withInspection(disk, func(*inspection) error { return nil })
}

func withInspection(disk vfs.FS, use func(*inspection) error) (DataReport, error) {
	if err := checkFormat(disk); err != nil {
		return DataReport{}, err
	}
	if _, err := vfs.ReadFile(disk, formatFile); errors.Is(err, fs.ErrNotExist) {
		return DataReport{}, fmt.Errorf("%s is not a data directory: it has no %s file", disk.Path("."), formatFile)
	}
	lock, err := disk.Lock()
	if err != nil {
		return DataReport{}, fmt.Errorf("%w: stop the broker first", err)
	}
	report, err := inspect(disk, use)
	return report, errors.Join(err, lock.Close())
}

// inspect needs the directory's lock.
func inspect(disk vfs.FS, use func(*inspection) error) (DataReport, error) {
	disk = vfs.Salvaging{FS: disk} // a bad sector is damage like any other
	b := &Broker{
		fs: disk, clock: clock.NewSim(time.Time{}), logger: slog.New(slog.DiscardHandler), limits: catalog.DefaultLimits(),
		tuning: Tuning{}.withDefaults(),
	}
	b.disk.vital = disk
	b.assemble(noPlugins{})
	defer b.store.Close()
	b.store.Freeze(true)
	in := &inspection{Broker: b, DataReport: DataReport{Findings: []*Finding{}}}
	err := in.examine()
	if err == nil {
		err = use(in)
	}
	return in.DataReport, err
}

// note records a finding. Mend is nil if a repair can do nothing about it.
func (in *inspection) note(subject string, problem error, remedy string, mend func(*repair) error) *Finding {
	finding := &Finding{Subject: subject, Problem: problem.Error(), Remedy: remedy, Repairable: mend != nil}
	if in.Findings = append(in.Findings, finding); mend != nil {
		in.mends = append(in.mends, mend)
	}
	return finding
}

func (in *inspection) examine() error {
	checkpoint, err := journal.LoadCheckpoint(in.fs)
	if errors.Is(err, fault.ErrDamaged) {
		in.note("the checkpoint", err, "restore a backup: nothing else says what the segments hold", nil)
		return nil
	} else if err != nil {
		return err
	}
	in.salt, in.topics.losses = checkpoint.Salt, &losses{fs: in.fs, checkpoint: checkpoint, logger: in.logger}
	if _, err = in.replay(checkpoint); errors.Is(err, fault.ErrDamaged) {
		in.note("the journal", err, "end the journal there, which gives up every record, commit and change that came later", (*repair).keepUnreplayed)
	} else if err != nil {
		return err
	}
	for _, t := range in.topics.all() {
		in.DataReport.Topics++
		in.examineHomes(t)
		for _, p := range t.view.Load().partitions {
			if err := in.examinePartition(t, p); err != nil {
				return err
			}
		}
	}
	for _, v := range in.topics.storedVersions() {
		if _, err := in.modules.read(v); err != nil {
			in.note("plugin "+v.name, err, "start the broker, and load that version again or remove it", nil)
		}
	}
	return nil
}

func (in *inspection) examinePartition(t *topic, p *partition) error {
	subject, whole := fmt.Sprintf("topic %s, partition %d", t.view.Load().Name, p.log.Partition()), true
	for _, file := range p.log.Files() {
		in.Segments, in.Bytes = in.Segments+1, in.Bytes+file.Bytes
		found, err := file.Examine()
		if err != nil {
			return err
		}
		mend := sharedMend(func(r *repair) error { return r.mendSegment(p, found) })
		for _, gap := range found.Gaps {
			whole = false
			in.note(subject, gap.Err, fmt.Sprintf("give up the records at offsets %d to %d, and keep all others where they are", gap.From, gap.Until-1), mend)
		}
		if found.Index != nil {
			in.note(subject, found.Index, "rebuild the index", func(*repair) error { return found.MendIndex() }).Harmless = true
		}
	}
	if damage := p.log.Tail().Damage; damage != nil && whole {
		in.note(subject, fmt.Errorf("it is intact now, but was taken out of service for %w", damage), "put it back in service", func(*repair) error {
			p.log.Reinstate()
			return nil
		})
	}
	return nil
}

// sharedMend returns a mend that several findings can have, and that is done once.
func sharedMend(mend func(*repair) error) func(*repair) error {
	done := false
	return func(r *repair) error {
		if done {
			return nil
		}
		done = true
		return mend(r)
	}
}

func (in *inspection) examineHomes(t *topic) {
	for _, layer := range t.history.Current().Homes {
		table, err := home.Open(in.fs, []home.Layer{layer})
		if err == nil {
			err = table.Verify()
		}
		if err != nil {
			const remedy = "remove the table of homes, which the next start makes again from the records"
			in.note("topic "+t.view.Load().Name, err, remedy, func(r *repair) error { return r.remove(layer.File) }).Harmless = true
		}
	}
}

// storedVersions returns the versions of plugins that have a file.
func (s shared) storedVersions() (versions []version) {
	for _, plugin := range s.storedPlugins() {
		for _, stored := range plugin.Versions {
			versions = append(versions, version{plugin.Name, stored.Hash})
		}
	}
	return versions
}

// storedFiles are the files that a snapshot refers to.
type storedFiles struct {
	segments []log.File
	// whole are the modules and the tables of homes, which never change.
	whole []string
}

// storedFiles needs the lock.
func (ts *topicSet) storedFiles() (files storedFiles) {
	for _, t := range ts.all() {
		for _, l := range t.view.Load().logs() {
			files.segments = append(files.segments, l.Files()...)
		}
		for _, layer := range t.history.Current().Homes {
			if layer.File != "" {
				files.whole = append(files.whole, layer.File)
			}
		}
	}
	for _, v := range ts.storedVersions() {
		files.whole = append(files.whole, moduleFile(v.name, v.hash))
	}
	return files
}
