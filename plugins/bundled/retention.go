package bundled

import "weir/sdk"

// retainKafka applies retention.bytes and then retention.ms, by whole segments from the oldest on, as Kafka does.
func retainKafka(p sdk.Partition) sdk.RetentionPlan {
	return sdk.RetentionPlan{Start: startOf(p, dropExpired(dropExcess(p.Segments, p.RetentionBytes), p.Now, p.RetentionMillis))}
}

// startOf returns the log start that leaves the kept segments, and any that consumers cannot yet read to its end.
func startOf(p sdk.Partition, kept []sdk.Segment) int64 {
	start := p.Start
	for _, segment := range p.Segments[:len(p.Segments)-len(kept)] {
		if segment.End <= p.End {
			start = max(start, segment.End)
		}
	}
	return start
}

// dropExcess drops segments for as long as limit bytes would still remain.
func dropExcess(segments []sdk.Segment, limit int64) []sdk.Segment {
	if limit < 0 {
		return segments
	}
	excess := -limit
	for _, segment := range segments {
		excess += segment.Bytes
	}
	for len(segments) > 0 && segments[0].Bytes <= excess {
		excess -= segments[0].Bytes
		segments = segments[1:]
	}
	return segments
}

// dropExpired drops segments up to the first that has a record no older than limit milliseconds.
func dropExpired(segments []sdk.Segment, now, limit int64) []sdk.Segment {
	for limit >= 0 && len(segments) > 0 && now-lastWritten(segments, now) > limit {
		segments = segments[1:]
	}
	return segments
}

// lastWritten dates the first of the segments. Records without timestamps are no younger than the next segment.
func lastWritten(segments []sdk.Segment, now int64) int64 {
	switch {
	case segments[0].Newest >= 0:
		return segments[0].Newest
	case len(segments) > 1 && segments[1].Bytes > 0:
		return segments[1].Created
	}
	return now
}
