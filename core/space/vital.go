package space

import "weir/core/vfs"

// Vital returns the disk for the writes that must not fail. One that finds it full spends some of the reserve and
// tries again. A sync is never tried again.
func (g *Guard) Vital() vfs.FS { return vitalFS{g.FS, g} }

// madeRoom reports whether a call that failed with err is worth repeating.
func (g *Guard) madeRoom(err error) bool {
	if err == nil || !isFull(err) {
		return false
	}
	g.markFull()
	return g.reserve.spend()
}

func (g *Guard) insist(call func() error) error {
	for {
		if err := call(); !g.madeRoom(err) {
			return err
		}
	}
}

type vitalFS struct {
	vfs.FS
	guard *Guard
}

func (v vitalFS) Open(name string) (vfs.File, error) { return v.open(v.FS.Open, name) }

func (v vitalFS) Create(name string) (vfs.File, error) { return v.open(v.FS.Create, name) }

func (v vitalFS) open(open func(string) (vfs.File, error), name string) (vfs.File, error) {
	file := vitalFile{guard: v.guard}
	err := v.guard.insist(func() (err error) {
		file.File, err = open(name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (v vitalFS) MakeDir(name string) error {
	return v.guard.insist(func() error { return v.FS.MakeDir(name) })
}

func (v vitalFS) Rename(from, to string) error {
	return v.guard.insist(func() error { return v.FS.Rename(from, to) })
}

type vitalFile struct {
	vfs.File
	guard *Guard
}

func (f vitalFile) WriteAt(data []byte, position int64) (written int, err error) {
	err = f.guard.insist(func() (err error) {
		written, err = f.File.WriteAt(data, position)
		return err
	})
	return written, err
}

func (f vitalFile) WriteVectorAt(chunks [][]byte, position int64) error {
	return f.guard.insist(func() error { return f.File.WriteVectorAt(chunks, position) })
}

// Reserve counts as records do, so that blocks set aside for later never eat into the margin.
func (f vitalFile) Reserve(position, length int64) {
	if f.guard.Admit(length) == nil {
		f.File.Reserve(position, length)
		f.guard.Done(length)
	}
}
