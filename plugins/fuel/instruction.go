package fuel

const (
	typeI32      = 0x7f
	typeI64      = 0x7e
	typeFunction = 0x60
	emptyBlock   = 0x40
)

// The opcodes that the rewriter tells apart or writes.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opTypedSelect  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableSet     = 0x26
	opI32Load      = 0x28
	opI64Store32   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opI32Eqz       = 0x45
	opI64LtS       = 0x53
	opI64GeS       = 0x59
	opI64Sub       = 0x7d
	opI64And       = 0x83
	opI64Shl       = 0x86
	opI64ShrU      = 0x88
	opI64ExtendU   = 0xad
	opI64Extend32  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opPrefix       = 0xfc
)

// The instructions behind opPrefix. Those before memory.init are the saturating conversions.
const (
	opMemoryInit = iota + 8
	opDataDrop
	opMemoryCopy
	opMemoryFill
	opTableInit
	opElemDrop
	opTableCopy
	opTableGrow
	opTableSize
	opTableFill
)

// Weights are rough costs in time. One unit of fuel pays for unitWeight.
const (
	trivial    = 1
	simple     = 2
	access     = 8
	slow       = 40
	unitWeight = 160
	// prepaid is how much of a function its caller pays for. A call weighs more, so no function calls without a charge.
	prepaid = 40
	// leavesGuest is for instructions that the runtime carries out in Go.
	leavesGuest = 32 * unitWeight
)

// bulk says what the length on top of the stack counts.
type bulk int

const (
	notBulk bulk = iota
	bulkBytes
	bulkElements
	bulkPages
)

type instruction struct {
	opcode byte
	weight int
	bulk   bulk
	// labels are where a branch may go, still encoded.
	labels []byte
}

// instruction reads one instruction. It is an allow-list: an unknown one might loop or call without paying.
func (r *reader) instruction() instruction {
	in := instruction{opcode: r.byte(), weight: simple}
	switch op := in.opcode; {
	case op <= opCallIndirect:
		r.control(&in)
	case op >= opLocalGet && op <= opLocalTee:
		r.number()
		in.weight = trivial
	case op >= opGlobalGet && op <= opTableSet, op == opMemorySize:
		r.number()
	case op >= opI32Load && op <= opI64Store32:
		r.number()
		r.number()
		in.weight = access
	case op >= opI32Const && op <= opF64Const:
		r.constant(op)
		in.weight = trivial
	case op >= opI32Eqz && op <= opI64Extend32:
		if isDivisionOrRoot(op) {
			in.weight = slow
		}
	case op == opDrop, op == opSelect, op == opRefIsNull:
	case op == opTypedSelect:
		r.each(r.valueType)
	case op == opRefNull:
		r.valueType()
	case op == opRefFunc:
		r.functionIndex()
		in.weight = leavesGuest
	case op == opMemoryGrow:
		r.number()
		in.bulk, in.weight = bulkPages, leavesGuest
	case op == opPrefix:
		r.prefixed(&in)
	default:
		r.fail("it uses the instruction 0x%02x, %s", op, unsupported)
	}
	return in
}

func isDivisionOrRoot(op byte) bool {
	return op >= 0x6d && op <= 0x70 || op >= 0x7f && op <= 0x82 || op == 0x91 || op == 0x95 || op == 0x9f || op == 0xa3
}

func (r *reader) constant(op byte) {
	switch op {
	case opF32Const:
		r.take(4)
	case opF64Const:
		r.take(8)
	default:
		r.skipSigned()
	}
}

func (r *reader) control(in *instruction) {
	switch in.opcode {
	case opUnreachable, opNop, opElse, opEnd, opReturn:
		in.weight = trivial
	case opBlock, opLoop:
		r.blockType()
		in.weight = 0
	case opIf:
		r.blockType()
	case opBr, opBrIf, opBrTable:
		count := uint32(0)
		if in.opcode == opBrTable {
			count = r.number()
		}
		start := r.data
		for i := uint64(0); i <= uint64(count) && r.err == nil; i++ {
			r.number()
		}
		in.labels = start[:len(start)-len(r.data)]
	case opCall:
		r.functionIndex()
		in.weight = access + prepaid
	case opCallIndirect:
		r.number()
		r.number()
		in.weight = slow + prepaid
	default:
		r.fail("it uses the instruction 0x%02x, %s", in.opcode, unsupported)
	}
}

// blockType reads a signed number: a type's index, or if negative, emptyBlock or a value type.
func (r *reader) blockType() {
	start := r.data
	r.skipSigned()
	if r.err != nil {
		return
	}
	encoded := start[:len(start)-len(r.data)]
	if negative := encoded[len(encoded)-1]&0x40 != 0; negative && encoded[0] != emptyBlock {
		r.within(encoded, (*reader).valueType)
	}
}

func (r *reader) prefixed(in *instruction) {
	start := r.data
	op, indexes := r.number(), 1
	if len(start)-len(r.data) > 1 { // wazero reads only one byte here
		r.failShort()
	}
	in.weight = slow
	switch op {
	case opMemoryInit, opMemoryCopy:
		in.bulk, indexes = bulkBytes, 2
	case opMemoryFill:
		in.bulk = bulkBytes
	case opTableInit, opTableCopy:
		in.bulk, indexes = bulkElements, 2
	case opTableFill:
		in.bulk = bulkElements
	case opTableGrow:
		in.bulk, in.weight = bulkElements, leavesGuest
	case opDataDrop, opElemDrop, opTableSize:
	default:
		if indexes = 0; op > opTableFill {
			r.fail("it uses the instruction 0xfc %d, %s", op, unsupported)
		}
	}
	for range indexes {
		r.number()
	}
}
