package fuel

// The refill import comes after the module's own imports, so every function with a body moves up by one.

// shift returns the new index of a function.
func shift(function, refill uint32) uint32 {
	if function >= refill {
		return function + 1
	}
	return function
}

// functionIndex reads the index of a function, and notes where it lies.
func (r *reader) functionIndex() {
	if r.functions != nil {
		*r.functions = append(*r.functions, len(r.data))
	}
	r.number()
}

// renumber returns data with the indexes of functions shifted. walk must read all of data.
func renumber(data []byte, refill uint32, walk func(*reader)) []byte {
	var places []int
	walk(&reader{data: data, functions: &places})
	shifted := make([]byte, 0, len(data)+len(places))
	rest := reader{data: data}
	for _, fromEnd := range places {
		shifted = append(shifted, rest.take(uint32(len(rest.data)-fromEnd))...)
		shifted = appendNumber(shifted, shift(rest.number(), refill))
	}
	return append(shifted, rest.data...)
}

// addRefill returns a copy of a valid module that also imports the refill function. Its bodies are not renumbered yet.
func (m *module) addRefill() *module {
	renumbered := &module{sections: map[byte][]byte{}}
	for id, content := range m.sections {
		switch id {
		case sectionGlobal, sectionExport, sectionStart, sectionElement:
			content = renumber(content, m.imports, func(r *reader) { new(module).walk(id, r) })
		}
		renumbered.sections[id] = content
	}
	if m.names != nil {
		renumbered.names = renumber(m.names, m.imports, (*reader).functionNames)
	}
	refill := appendSized(appendSized(nil, []byte(ImportModule)), []byte(ImportRefill))
	refill = appendNumber(append(refill, kindFunction), uint32(len(m.paramCounts)))
	renumbered.sections[sectionImport] = extend(m.sections[sectionImport], 1, refill)
	renumbered.sections[sectionType] = extend(m.sections[sectionType], 1, []byte{typeFunction, 0, 0})
	return renumbered
}
