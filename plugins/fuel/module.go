package fuel

import (
	"bytes"
	"errors"
	"slices"
)

// A module is a header and sections:
//
//	"\0asm" | version 1 | id | length | content | id | length | content | ...
const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom byte = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal, sectionExport,
	sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

// namesOfFunctions is the part of the custom section "name" that is kept, for stack traces.
const namesOfFunctions = 1

// module is a module taken apart.
type module struct {
	limits   Limits
	sections map[byte][]byte
	names    []byte
	// paramCounts has an entry for each type, and functionTypes for each function with a body.
	paramCounts, functionTypes []uint32
	imports, globals, locals   uint32
}

// parse walks every section. wazero allocates whatever a length in a module asks for, so it must see none that the
// bytes behind it do not bear out.
func parse(wasm []byte, limits Limits) (*module, error) {
	body, isModule := bytes.CutPrefix(wasm, []byte(header))
	if !isModule {
		return nil, errors.New("it is not a WebAssembly module: load the .wasm file that `weir plugin build` writes")
	}
	m := &module{limits: limits, sections: map[byte][]byte{}}
	r := reader{data: body}
	for remaining := sectionOrder; len(r.data) > 0; {
		id, content := r.byte(), r.sized()
		if id == sectionCustom {
			m.keepNames(content)
			continue
		}
		place := slices.Index(remaining, id)
		if place < 0 {
			r.fail("its section %d is unknown, repeated or out of order", id)
		}
		remaining = remaining[place+1:]
		m.sections[id] = content
		r.within(content, func(section *reader) { m.walk(id, section) })
	}
	return m, r.err
}

// keepNames keeps the function names of a well-formed name section.
func (m *module) keepNames(custom []byte) {
	r := reader{data: custom}
	if string(r.sized()) != "name" {
		return
	}
	for len(r.data) > 0 {
		if id, names := r.byte(), r.sized(); id == namesOfFunctions {
			r.within(names, (*reader).functionNames)
			if r.err == nil {
				m.names = names
			}
		}
	}
}

func (m *module) encode() []byte {
	wasm := []byte(header)
	for _, id := range sectionOrder {
		if content, present := m.sections[id]; present {
			wasm = appendSized(append(wasm, id), content)
		}
	}
	if m.names != nil {
		custom := appendSized(append(appendSized(nil, []byte("name")), namesOfFunctions), m.names)
		wasm = appendSized(append(wasm, sectionCustom), custom)
	}
	return wasm
}

// meter returns a copy of a valid module with the counters and the code that keeps them.
func (m *module) meter() (*module, error) {
	const mutable = 1
	metered := m.addRefill()
	counters := counters{fuel: m.globals, stack: m.globals + 1, length: m.globals + 2, refill: m.imports}

	globals := append(appendSigned([]byte{typeI64, mutable, opI64Const}, m.limits.Fuel), opEnd)
	globals = append(appendSigned(append(globals, typeI64, mutable, opI64Const), m.limits.Stack), opEnd)
	globals = append(globals, typeI32, mutable, opI32Const, 0, opEnd)
	metered.sections[sectionGlobal] = extend(metered.sections[sectionGlobal], 3, globals)

	exports := appendNumber(append(appendSized(nil, []byte(ExportFuel)), kindGlobal), counters.fuel)
	exports = appendNumber(append(appendSized(exports, []byte(ExportStack)), kindGlobal), counters.stack)
	metered.sections[sectionExport] = extend(metered.sections[sectionExport], 2, exports)

	if len(m.functionTypes) == 0 {
		return metered, nil
	}
	r := reader{data: m.sections[sectionCode]}
	code := appendNumber(make([]byte, 0, 2*len(r.data)), r.number())
	var f function
	for _, kind := range m.functionTypes {
		r.within(r.sized(), func(body *reader) {
			code = appendSized(code, f.meter(body, m.paramCounts[kind], counters))
		})
	}
	metered.sections[sectionCode] = code
	return metered, r.err
}
