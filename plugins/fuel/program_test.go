package fuel

import "math/rand/v2"

// The opcodes that only the tests write.
const (
	opI32Store = 0x36
	opI32Add   = 0x6a
	opI32Sub   = 0x6b
	opI32Mul   = 0x6c
	opI32DivU  = 0x6e
	opI32And   = 0x71
	opI32Or    = 0x72
	opI32Xor   = 0x73
	opI32Rotl  = 0x77
)

// programLocals is how many i32 locals a function of assemble has, its parameter included.
const programLocals = 8

// assemble makes a module of functions from i32 to i32, with a page of memory, a global, and a table that holds the
// functions. It exports the first as "run", and the memory.
func assemble(bodies ...[]byte) []byte {
	count := byte(len(bodies))
	code, elements := []byte{count}, []byte{1, 0, opI32Const, 0, opEnd, count}
	for i, body := range bodies {
		code = appendSized(code, append(append([]byte{1, programLocals - 1, typeI32}, body...), opEnd))
		elements = append(elements, byte(i))
	}
	return (&module{sections: map[byte][]byte{
		sectionType:     {1, 0x60, 1, typeI32, 1, typeI32},
		sectionFunction: append([]byte{count}, make([]byte, count)...),
		sectionTable:    {1, 0x70, 0, count},
		sectionMemory:   {1, 0, 1},
		sectionGlobal:   {1, typeI32, 1, opI32Const, 7, opEnd},
		sectionExport:   []byte("\x02\x03run\x00\x00\x06memory\x02\x00"),
		sectionElement:  elements,
		sectionCode:     code,
	}}).encode()
}

// generator writes random functions that end. They have every kind of branch, call only later functions, and count
// their loops down in locals that nothing else sets.
type generator struct {
	random        *rand.Rand
	code          []byte
	index, count  int
	loops         int
	forwardLabels []bool // of the open blocks, outermost first
}

const freeLocals = 4

func randomProgram(seed uint64) []byte {
	g := generator{random: rand.New(rand.NewPCG(seed, 0)), count: 3}
	var bodies [][]byte
	for g.index = range g.count {
		g.code = nil
		g.statements(4)
		g.expression(3)
		bodies = append(bodies, g.code)
	}
	return assemble(bodies...)
}

func (g *generator) emit(code ...byte) { g.code = append(g.code, code...) }

func (g *generator) constant(value int32) {
	g.code = appendSigned(append(g.code, opI32Const), int64(value))
}

func (g *generator) masked(mask int32) {
	g.expression(1)
	g.constant(mask)
	g.emit(opI32And)
}

func (g *generator) expression(depth int) {
	switch choice := g.random.IntN(3 + 5*min(depth, 1)); choice {
	case 0:
		g.constant(int32(g.random.Uint32()))
	case 1:
		g.emit(opLocalGet, byte(g.random.IntN(programLocals)))
	case 2:
		g.emit(opGlobalGet, 0)
	case 3:
		g.expression(depth - 1)
		g.constant(0xfff)
		g.emit(opI32And, opI32Load, 0, 0)
	case 4:
		g.expression(depth - 1)
		g.expression(depth - 1)
		g.emit(opI32Const, 1, opI32Or, opI32DivU)
	default:
		g.expression(depth - 1)
		g.expression(depth - 1)
		g.emit([]byte{opI32Add, opI32Sub, opI32Mul, opI32Xor, opI32Rotl}[g.random.IntN(5)])
	}
}

func (g *generator) statements(depth int) {
	for range 1 + g.random.IntN(6) {
		if depth > 0 && g.random.IntN(3) == 0 {
			g.compound(depth - 1)
		} else {
			g.simple()
		}
	}
}

func (g *generator) simple() {
	switch choice := g.random.IntN(8); {
	case choice == 0:
		g.masked(0xfff)
		g.expression(2)
		g.emit(opI32Store, 0, 0)
	case choice == 1:
		g.masked(0xfff)
		g.masked(0xfff)
		g.masked(0xff)
		g.emit([][]byte{{opPrefix, opMemoryFill, 0}, {opPrefix, opMemoryCopy, 0, 0}}[g.random.IntN(2)]...)
	case choice == 2 && g.index+1 < g.count:
		callee := byte(g.index + 1 + g.random.IntN(g.count-g.index-1))
		g.expression(2)
		g.emit([][]byte{{opCall, callee}, {opI32Const, callee, opCallIndirect, 0, 0}}[g.random.IntN(2)]...)
		g.emit(opGlobalSet, 0)
	case choice == 3 && len(g.forwardLabels) > 0:
		g.branch()
	default:
		g.expression(3)
		g.emit(opLocalSet, byte(g.random.IntN(freeLocals)))
	}
}

// label picks a block to leave. The innermost is never a loop.
func (g *generator) label() byte {
	for {
		if label := g.random.IntN(len(g.forwardLabels)); g.forwardLabels[len(g.forwardLabels)-1-label] {
			return byte(label)
		}
	}
}

func (g *generator) branch() {
	g.masked(1)
	switch g.random.IntN(8) {
	case 0:
		g.emit(opReturn)
	case 1:
		g.emit(opDrop, opBr, g.label())
	case 2, 3:
		g.emit(opBrTable, 1, g.label(), g.label())
	default:
		g.emit(opBrIf, g.label())
	}
}

func (g *generator) block(opcode byte, forward bool, body func()) {
	g.emit(opcode, emptyBlock)
	g.forwardLabels = append(g.forwardLabels, forward)
	body()
	g.forwardLabels = g.forwardLabels[:len(g.forwardLabels)-1]
	g.emit(opEnd)
}

func (g *generator) compound(depth int) {
	inner := func() { g.statements(depth) }
	switch g.random.IntN(4) {
	case 0:
		g.block(opBlock, true, inner)
	case 1:
		g.masked(1)
		g.block(opIf, true, inner)
	case 2:
		g.masked(1)
		g.block(opIf, true, func() { inner(); g.emit(opElse); inner() })
	default:
		counter := byte(freeLocals + g.loops)
		g.loops++
		g.emit(opI32Const, byte(1+g.random.IntN(3)), opLocalSet, counter)
		g.block(opLoop, false, func() {
			g.block(opBlock, true, inner)
			g.emit(opLocalGet, counter, opI32Const, 1, opI32Sub, opLocalTee, counter, opBrIf, 0)
		})
		g.loops--
	}
}
