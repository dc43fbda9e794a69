package catalog

// File is what the configuration file says of topics.
type File struct {
	Defaults Values
	Topics   []FileTopic
}

// PartitionsKey is the name that the file gives a topic's partition count, among its settings.
const PartitionsKey = "partitions"

// FileTopic is one topic of the configuration file.
type FileTopic struct {
	Name string
	// Partitions is 0 if the file gives no count.
	Partitions int32
	Settings   Values
}

// FileError says which part of a File the broker refused, so that its line can be named.
type FileError struct {
	// Topic is "" for the defaults.
	Topic string
	// Err names the settings at fault, if there are any, through fault.Settings.
	Err error
}

func (e *FileError) Error() string { return e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }
