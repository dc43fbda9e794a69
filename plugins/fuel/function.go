package fuel

// One unit of fuel copies or fills 16 bytes, and a new page of memory costs 256 units.
const bytesPerUnitShift, unitsPerPageShift = 4, 8

// maxPaidPages is a power of two, and more than the pages that a guest can have.
const maxPaidPages = 1 << 11

// counters are the indexes of the added globals and import. length holds a bulk operation's operand while it is paid for.
type counters struct{ fuel, stack, length, refill uint32 }

// function rewrites one body after another, reusing its space.
type function struct {
	counters
	out []byte
	// stackLeft is the index of an added local: the stack that is left for the function's callees.
	stackLeft uint32
	// unpaid is the weight of the heaviest path from a charge to here. Following every path, rather than counting
	// instructions as they come, means that no branch can jump over the charges.
	unpaid int
	blocks []block
}

// block is an open block, loop or if. The outermost is the body itself.
type block struct {
	loop bool
	// atEnd is the heaviest unpaid path that branches to the block's end, and atElse the one that skips an if's arm.
	atEnd, atElse int
}

// meter rewrites a valid body. The result lasts until the next call.
func (f *function) meter(body *reader, params uint32, globals counters) []byte {
	declarations := body.data
	locals := params + body.locals()
	declarations = declarations[:len(declarations)-len(body.data)]
	*f = function{
		counters:  globals,
		out:       append(f.out[:0], extend(declarations, 1, []byte{1, typeI64})...),
		stackLeft: locals,
		unpaid:    unitWeight - prepaid,
		blocks:    append(f.blocks[:0], block{}),
	}
	if makesCalls(*body) {
		f.takeStack(frameBytes(locals, len(body.data)))
	}
	for len(body.data) > 0 && len(f.blocks) > 0 {
		start := body.data
		in := body.instruction()
		f.before(in)
		if in.opcode == opCall || in.opcode == opRefFunc {
			f.emitIndexed(in.opcode, shift((&reader{data: start[1:]}).number(), f.refill))
		} else {
			f.out = append(f.out, start[:len(start)-len(body.data)]...)
		}
		f.after(in)
	}
	return f.out
}

func makesCalls(body reader) bool {
	for len(body.data) > 0 {
		if op := body.instruction().opcode; op == opCall || op == opCallIndirect {
			return true
		}
	}
	return false
}

// frameBytes estimates a native frame, which grows with the values that the compiler has to spill.
func frameBytes(locals uint32, codeBytes int) int64 {
	return 64 + 8*int64(locals) + int64(codeBytes)/16
}

func (f *function) before(in instruction) {
	if f.unpaid+in.weight > unitWeight {
		f.charge(1 + int64(in.weight/unitWeight))
	}
	f.unpaid += in.weight % unitWeight
	if in.bulk != notBulk {
		f.chargeLength(in.bulk)
	}
	if in.opcode == opCall || in.opcode == opCallIndirect {
		// Setting the global before each call spares restoring it on every way out of a function.
		f.emitIndexed(opLocalGet, f.stackLeft)
		f.emitIndexed(opGlobalSet, f.stack)
	}
}

func (f *function) after(in instruction) {
	innermost := &f.blocks[len(f.blocks)-1]
	switch in.opcode {
	case opBlock:
		f.blocks = append(f.blocks, block{})
	case opIf:
		f.blocks = append(f.blocks, block{atElse: f.unpaid})
	case opLoop:
		f.blocks = append(f.blocks, block{loop: true})
		f.charge(1)
	case opElse:
		innermost.atEnd = max(innermost.atEnd, f.unpaid)
		f.unpaid, innermost.atElse = innermost.atElse, 0
	case opEnd:
		f.unpaid = max(f.unpaid, innermost.atEnd, innermost.atElse)
		f.blocks = f.blocks[:len(f.blocks)-1]
	case opBrIf:
		f.branch(in.labels)
	case opBr, opBrTable, opReturn, opUnreachable:
		f.branch(in.labels)
		f.unpaid = 0
	}
}

func (f *function) branch(labels []byte) {
	for r := (reader{data: labels}); len(r.data) > 0; {
		if index := len(f.blocks) - 1 - int(r.number()); index >= 0 && !f.blocks[index].loop {
			f.blocks[index].atEnd = max(f.blocks[index].atEnd, f.unpaid)
		}
	}
}

func (f *function) charge(units int64) {
	f.emitIndexed(opGlobalGet, f.fuel)
	f.out = appendSigned(append(f.out, opI64Const), units)
	f.pay()
	f.unpaid = 0
}

// chargeLength pays for the length on top of the stack, and leaves it there.
func (f *function) chargeLength(counts bulk) {
	f.emitIndexed(opGlobalSet, f.length)
	f.emitIndexed(opGlobalGet, f.fuel)
	f.emitIndexed(opGlobalGet, f.length)
	f.out = append(f.out, opI64ExtendU)
	switch counts {
	case bulkBytes:
		f.out = append(f.out, opI64Const, bytesPerUnitShift, opI64ShrU)
	case bulkPages:
		// A request too large to be granted must fail for want of memory, and not of fuel.
		f.out = append(appendSigned(append(f.out, opI64Const), maxPaidPages-1), opI64And)
		f.out = append(f.out, opI64Const, unitsPerPageShift, opI64Shl)
	}
	f.pay()
	f.emitIndexed(opGlobalGet, f.length)
}

func (f *function) takeStack(size int64) {
	f.emitIndexed(opGlobalGet, f.stack)
	f.out = appendSigned(append(f.out, opI64Const), size)
	f.subtract(f.stack)
	f.emitIndexed(opGlobalGet, f.stack)
	f.out = append(f.out, opI64Const, 0, opI64LtS, opIf, emptyBlock, opUnreachable, opEnd)
	f.emitIndexed(opGlobalGet, f.stack)
	f.emitIndexed(opLocalSet, f.stackLeft)
}

// pay stores the difference of the top two values as the fuel, and calls the host if it is negative.
//
// After the call it goes back to the test, and so never joins the usual path further on. At such a join wazero would
// have both paths keep their values on the stack. And it moves an else arm out of line.
func (f *function) pay() {
	f.subtract(f.fuel)
	f.out = append(f.out, opLoop, emptyBlock)
	f.emitIndexed(opGlobalGet, f.fuel)
	f.out = append(f.out, opI64Const, 0, opI64GeS, opIf, emptyBlock, opElse)
	f.emitIndexed(opCall, f.refill)
	f.out = append(f.out, opBr, 1, opEnd, opEnd)
}

func (f *function) subtract(global uint32) {
	f.out = append(f.out, opI64Sub)
	f.emitIndexed(opGlobalSet, global)
}

func (f *function) emitIndexed(opcode byte, index uint32) {
	f.out = appendNumber(append(f.out, opcode), index)
}
