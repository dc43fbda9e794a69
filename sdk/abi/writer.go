package abi

import "math"

// Writer builds a request or a reply. Each method appends one item.
type Writer []byte

// Int32 appends an i32.
func (w *Writer) Int32(n int32) { *w = append(*w, byte(n), byte(n>>8), byte(n>>16), byte(n>>24)) }

// Int64 appends an i64.
func (w *Writer) Int64(n int64) {
	w.Int32(int32(n))
	w.Int32(int32(n >> 32))
}

// Bool appends a bool.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int32(1)
	} else {
		w.Int32(0)
	}
}

// Bytes appends data behind its length. Nil is null.
func (w *Writer) Bytes(data []byte) {
	if data == nil {
		w.Int32(-1)
		return
	}
	w.Int32(int32(len(data)))
	*w = append(*w, data...)
}

func (w *Writer) text(text string) {
	w.Int32(int32(len(text)))
	*w = append(*w, text...)
}

// Value appends an int64, a float64, a bool or a string behind its type.
func (w *Writer) Value(value any) {
	switch value := value.(type) {
	case int64:
		w.Int32(typeInt)
		w.Int64(value)
	case float64:
		w.Int32(typeFloat)
		w.Int64(int64(math.Float64bits(value)))
	case bool:
		w.Int32(typeBool)
		w.Bool(value)
	case string:
		w.Int32(typeString)
		w.text(value)
	}
}

// Description appends the reply to Describe.
func (w *Writer) Description(d Description) {
	w.Int32(int32(d.Kind))
	w.Bool(d.DerivesKey)
	w.Bool(d.WantsHomes)
	w.Int32(int32(len(d.Params)))
	for _, param := range d.Params {
		w.text(param.Name)
		w.text(param.Doc)
		w.Value(param.Default)
	}
}
