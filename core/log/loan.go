package log

import "sync/atomic"

// Loan is memory with journaled batches in it. Logs may keep it until they have written those, and so need not copy them.
//
// Its lender calls Begin, lets one store Take it, and calls End. The memory must not change until Return is called.
type Loan struct {
	// Return is called once for each Begin, by whoever lets go last. That may be a log, with its locks held.
	Return func()

	size    int64
	store   *Store // if it was taken
	holders atomic.Int32
}

// Begin offers memory of a size.
func (loan *Loan) Begin(size int) {
	loan.size, loan.store = int64(size), nil
	loan.holders.Store(1)
}

// End lets go of the loan.
func (loan *Loan) End() {
	switch left := loan.holders.Add(-1); {
	case left > 0:
		return
	case left < 0:
		panic("log: a loan was ended twice, so its memory may be in use for something else")
	}
	if loan.store != nil {
		loan.store.buffered.Add(-loan.size)
	}
	loan.Return()
}

// Take reports whether a loan may be used for batches of so many bytes. It comes between the lender's Begin and End.
//
// A loan counts whole until its last batch is written. So it must be well filled, and is refused once the buffer is half
// full: where many logs share that, copies let each gather more for a write.
func (st *Store) Take(loan *Loan, bytes int) bool {
	const leastFilled = 4
	if loan.store == nil && int64(bytes)*leastFilled >= loan.size && st.buffered.Load()+loan.size <= st.bufferBytes/2 {
		loan.store = st
		st.buffered.Add(loan.size)
	}
	return loan.store != nil
}
