package broker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
)

// ApplyFile stores what the configuration file says of topics. It removes nothing that the file has stopped saying,
// and changes nothing unless the whole file is sound. If ctx ends before a cut that it calls for, the work goes on.
func (b *Broker) ApplyFile(ctx context.Context, file catalog.File) error {
	next := b.topics.current()
	stored := next.defaults
	next.defaults = stored.Clone()
	if err := b.checkFile(next, file); err != nil {
		return err
	}
	b.logDifferences("the defaults", next.defaults, file.Defaults)
	if !next.defaults.Equal(stored) {
		err := b.changeShared(ctx, false, func(next *shared) (*edit, error) {
			next.defaults = next.defaults.Clone()
			return &edit{Defaults: &next.defaults}, setFileValues(&next.defaults, file.Defaults)
		}, everyTopic)
		if err != nil && !errors.Is(err, kerr.RequestTimedOut) {
			return &catalog.FileError{Err: err}
		}
	}
	inFile := map[string]bool{}
	for _, wanted := range file.Topics {
		inFile[wanted.Name] = true
		if err := b.applyFileTopic(ctx, wanted); err != nil && !errors.Is(err, kerr.RequestTimedOut) {
			return &catalog.FileError{Topic: wanted.Name, Err: err}
		}
	}
	for _, t := range b.topics.all() {
		if view := t.view.Load(); !inFile[view.Name] {
			b.logDifferences("topic "+view.Name, view.Settings, nil)
		}
	}
	return nil
}

func setFileValues(settings *catalog.Settings, values catalog.Values) error {
	return setValues(settings.File, maps.Clone(settings.File), values)
}

// checkFile adds the file's defaults to next, and tries the result and each of the file's topics.
func (b *Broker) checkFile(next shared, file catalog.File) error {
	if err := b.checkFileSettings(next, &next.defaults, catalog.Topic{Partitions: 1}, &topicView{}, file.Defaults); err != nil {
		return err
	}
	newPartitions := 0
	for _, wanted := range file.Topics {
		before := &topicView{Topic: b.fileTopic(wanted)}
		if t, err := b.topics.named(wanted.Name); err == nil {
			before = t.view.Load()
		} else {
			newPartitions += int(before.Partitions)
		}
		if err := b.hasRoom(newPartitions); err != nil {
			return &catalog.FileError{Topic: wanted.Name, Err: fault.About(err, catalog.PartitionsKey)}
		}
		topic := before.Topic
		topic.Settings = topic.Clone()
		if err := b.checkFileSettings(next, &topic.Settings, topic, before, wanted.Settings); err != nil {
			return err
		}
	}
	return nil
}

// checkFileSettings writes values into settings, whose maps are those of next or of topic, and tries the topic.
func (b *Broker) checkFileSettings(next shared, settings *catalog.Settings, topic catalog.Topic, before *topicView, values catalog.Values) error {
	err := setFileValues(settings, values)
	if err == nil {
		err = b.checkTopic(next, topic, before)
	}
	if err != nil {
		return &catalog.FileError{Topic: topic.Name, Err: err}
	}
	return nil
}

func (b *Broker) fileTopic(wanted catalog.FileTopic) catalog.Topic {
	return catalog.Topic{
		Name: wanted.Name, Partitions: cmp.Or(wanted.Partitions, b.limits.DefaultPartitions), Settings: catalog.Settings{}.Clone(),
	}
}

func (b *Broker) applyFileTopic(ctx context.Context, wanted catalog.FileTopic) error {
	t, err := b.topics.named(wanted.Name)
	if err != nil {
		next := b.fileTopic(wanted)
		if err = setFileValues(&next.Settings, wanted.Settings); err == nil {
			_, err = b.createTopic(next, false)
		}
		return err
	}
	view := t.view.Load()
	if wanted.Partitions != 0 && wanted.Partitions != view.Partitions {
		b.logger.Warn("the file's partition count applies only when it creates the topic",
			"topic", view.Name, "file", wanted.Partitions, "broker", view.Partitions)
	}
	b.logDifferences("topic "+view.Name, view.Settings, wanted.Settings)
	return b.runChange(ctx, t, &change{edit: func(_ *topic, next *catalog.Topic) error {
		return setFileValues(&next.Settings, wanted.Settings)
	}})
}

// logDifferences says where the broker does not do what the file says.
func (b *Broker) logDifferences(of string, stored catalog.Settings, file catalog.Values) {
	for _, name := range slices.Sorted(maps.Keys(file)) {
		value, _ := catalog.Canonical(name, file[name])
		if runtime, ok := stored.Runtime[name]; ok && runtime != value {
			b.logger.Warn("a value set at run time beats the file", "of", of, "setting", name, "file", value, "broker", runtime)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stored.File)) {
		if _, ok := file[name]; !ok {
			b.logger.Warn("a stored value is not in the file, and stays until it is unset", "of", of, "setting", name, "broker", stored.File[name])
		}
	}
}
