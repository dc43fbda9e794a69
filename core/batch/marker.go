package batch

// A marker is a control batch of one record, which ends a producer's transaction on a partition:
//
//	key    version (2 bytes, 0), outcome (2 bytes: 0 abort, 1 commit)
//	value  version (2 bytes, 0), coordinator epoch (4 bytes, 0)
//
// Before the key come five bytes: the record's length, attributes, two deltas and the key's length.
const outcomeAt = HeaderSize + 5 + 3

// AppendMarker appends the batch that commits or aborts a producer's transaction.
func AppendMarker(dst []byte, producerID int64, epoch int16, commit bool, millis int64) []byte {
	var key [4]byte
	var value [6]byte
	if commit {
		key[3] = 1
	}
	var builder Builder
	builder.Start(dst, Traits{Transactional: true, ProducerID: producerID, ProducerEpoch: epoch})
	builder.Add(millis, AppendBody(nil, key[:], value[:], nil))
	whole := builder.Finish()
	marker := Batch(whole[len(dst):])
	marker[flagsAt] |= controlFlag
	marker.seal()
	return whole
}

// Commits reports whether b is a marker that commits. It needs the whole batch.
func (b Batch) Commits() bool { return b.Control() && len(b) > outcomeAt && b[outcomeAt] == 1 }
