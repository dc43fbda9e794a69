package fuel

// A few bytes of a module can declare any number of these, and each costs memory in the compiler or the instance.
const (
	maxTables         = 4
	maxParams         = 1000
	maxFunctionLocals = 50_000
	maxModuleLocals   = 2_000_000
)

// The kinds of import and export.
const kindFunction, kindGlobal = 0, 3

// walk reads one section to its end.
func (m *module) walk(id byte, r *reader) {
	switch id {
	case sectionType:
		r.each(func() { m.paramCounts = append(m.paramCounts, r.functionType()) })
	case sectionImport:
		m.imports = r.each(r.importedFunction)
	case sectionFunction:
		r.each(func() { m.functionTypes = append(m.functionTypes, r.number()) })
	case sectionTable:
		m.capTables(r)
	case sectionMemory:
		r.each(func() { r.bounds() })
	case sectionGlobal:
		m.globals = r.each(func() { r.valueType(); r.byte(); r.expression() })
	case sectionExport:
		r.each(r.export)
	case sectionStart:
		r.functionIndex()
	case sectionDataCount:
		r.number()
	case sectionElement:
		r.each(r.elementSegment)
	case sectionCode:
		r.each(func() { r.within(r.sized(), m.walkBody) })
	case sectionData:
		r.each(r.dataSegment)
	}
}

func (r *reader) functionType() (params uint32) {
	if form := r.byte(); form != typeFunction {
		r.fail("it uses the type 0x%02x, %s", form, unsupported)
	}
	params = r.each(r.valueType)
	if results := r.each(r.valueType); max(params, results) > maxParams {
		r.fail("a function has more than %d parameters or results", maxParams)
	}
	return params
}

func (r *reader) importedFunction() {
	from, name := r.sized(), r.sized()
	if string(from) == ImportModule {
		r.fail("it imports from %s, a name that the sandbox needs", from)
	}
	if r.byte() != kindFunction {
		r.fail("it imports %.64q from %.64q, but a plugin can import only functions", name, from)
	}
	r.number()
}

func (r *reader) export() {
	if name := string(r.sized()); name == ExportFuel || name == ExportStack {
		r.fail("it exports %s, a name that the sandbox needs", name)
	}
	if r.byte() == kindFunction {
		r.functionIndex()
	} else {
		r.number()
	}
}

func (r *reader) functionNames() { r.each(func() { r.functionIndex(); r.sized() }) }

// bounds reads the size of a table or a memory, and the most that it may grow to.
func (r *reader) bounds() (least, most uint32) {
	flags := r.byte()
	if flags > 1 {
		r.fail("it uses a shared or 64-bit memory or table, %s", unsupported)
	}
	if least = r.number(); flags == 0 {
		return least, 1<<32 - 1
	}
	return least, r.number()
}

// capTables gives each table a maximum, because table.grow escapes the cap on memory.
func (m *module) capTables(r *reader) {
	var tables []byte
	count := r.each(func() {
		start := r.data
		r.valueType()
		least, most := r.bounds()
		if least > m.limits.TableElements {
			r.fail("it has a table of %d elements, and the limit is %d", least, m.limits.TableElements)
		}
		if r.err == nil {
			tables = appendNumber(appendNumber(append(tables, start[0], 1), least), min(most, m.limits.TableElements))
		}
	})
	if count > maxTables {
		r.fail("it has %d tables, and the limit is %d", count, maxTables)
	}
	m.sections[sectionTable] = extend(nil, count, tables)
}

// expression reads a constant expression.
func (r *reader) expression() {
	for r.err == nil {
		if r.instruction().opcode == opEnd {
			return
		}
	}
}

func (r *reader) elementSegment() {
	const passive, withTable, expressions = 1, 2, 4
	flags := r.number()
	if flags&(passive|withTable) == withTable {
		r.number()
	}
	if flags&passive == 0 {
		r.expression()
	}
	switch {
	case flags&(passive|withTable) == 0:
	case flags&expressions != 0:
		r.valueType()
	default:
		r.byte()
	}
	if flags&expressions != 0 {
		r.each(r.expression)
	} else {
		r.each(r.functionIndex)
	}
}

func (r *reader) dataSegment() {
	const passive, withMemory = 1, 2
	flags := r.number()
	if flags == withMemory {
		r.number()
	}
	if flags != passive {
		r.expression()
	}
	r.sized()
}

func (m *module) walkBody(r *reader) {
	if m.locals += r.locals(); m.locals > maxModuleLocals {
		r.fail("its functions have more than %d locals in all", maxModuleLocals)
	}
	for len(r.data) > 0 {
		r.instruction()
	}
}

// locals reads a body's declarations, and returns how many locals they make.
func (r *reader) locals() uint32 {
	var total uint64
	r.each(func() { total += uint64(r.number()); r.valueType() })
	if total > maxFunctionLocals {
		r.fail("a function has %d locals, and the limit is %d", total, maxFunctionLocals)
		return 0
	}
	return uint32(total)
}
