package sdk

// Record is what an order key may be derived from. A null key or value is nil.
type Record struct {
	Key, Value []byte
	// Headers are encoded as in a Kafka record. Read them with Header, and make them with WithHeader.
	//
	//	count | name length | name | value length, or -1 | value | ...     (numbers are zigzag varints)
	Headers []byte
}

// Header returns the value of the last header with that name, or nil if there is none.
func (r Record) Header(name string) []byte {
	var found []byte
	count, rest := readVarint(r.Headers)
	for ; count > 0 && len(rest) > 0; count-- {
		var key, value []byte
		key, rest = readField(rest)
		value, rest = readField(rest)
		if string(key) == name {
			found = value
		}
	}
	return found
}

// WithHeader returns a copy of r with one more header, as a unit test needs to.
func (r Record) WithHeader(name string, value []byte) Record {
	count, rest := readVarint(r.Headers)
	headers := append(appendVarint(nil, count+1), rest...)
	headers = append(appendVarint(headers, len(name)), name...)
	length := len(value)
	if value == nil {
		length = -1
	}
	r.Headers = append(appendVarint(headers, length), value...)
	return r
}

func readField(data []byte) (field, rest []byte) {
	length, rest := readVarint(data)
	if length < 0 {
		return nil, rest
	}
	if length > len(rest) {
		return nil, nil
	}
	return rest[:length:length], rest[length:]
}

func readVarint(data []byte) (value int, rest []byte) {
	var zigzag uint32
	for i, b := range data {
		zigzag |= uint32(b&0x7f) << (7 * i)
		if b < 0x80 {
			return int(int32(zigzag>>1) ^ -int32(zigzag&1)), data[i+1:]
		}
	}
	return 0, nil
}

func appendVarint(data []byte, value int) []byte {
	zigzag := uint32(int32(value)<<1 ^ int32(value)>>31)
	for ; zigzag >= 0x80; zigzag >>= 7 {
		data = append(data, byte(zigzag)|0x80)
	}
	return append(data, byte(zigzag))
}
