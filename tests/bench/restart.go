package main

import (
	"context"
	"errors"
	"fmt"
)

// measureRestart restarts the broker with a tenth of the bytes and with all, and fetches each partition's last records.
func (s *store) measureRestart(ctx context.Context, rows *[2]row) error {
	const growth, startsPerRound = 10, 3
	var starts [2][]float64
	var mostRead float64
	for i, bytes := range []int64{s.bench.runBytes / growth, s.bench.runBytes - s.bench.runBytes/growth} {
		for range s.bench.rounds * startsPerRound {
			// After the first time this adds only a few requests, so that each start follows fresh writes.
			ends, err := s.fill(bytes)
			if bytes = 0; err != nil {
				return err
			}
			took, err := s.restart(ctx)
			if err != nil {
				return err
			}
			read, err := s.diskBytesForRecent(ends)
			if err != nil {
				return err
			}
			starts[i], mostRead = append(starts[i], took), max(mostRead, read)
		}
	}
	rows[0].note(weirName, mostRead)
	rows[0].Details[weirName] = fmt.Sprintf("the most in %d restarts", 2*len(starts[0]))
	rows[1].note(weirName, median(starts[1])/median(starts[0]))
	rows[1].Details[weirName] = fmt.Sprintf("%s against %s; the first starts took %s and %s",
		formatSeconds(median(starts[1])), formatSeconds(median(starts[0])), formatSeconds(starts[1][0]), formatSeconds(starts[0][0]))
	return nil
}

func (s *store) diskBytesForRecent(ends []int64) (float64, error) {
	const recentRecords = 4096
	recent := positions{}
	for partition, end := range ends {
		if end > 0 {
			recent[int32(partition)] = max(end-recentRecords, 0)
		}
	}
	before, beforeErr := diskBytesRead(s.broker.PID())
	_, err := fetch(s.control, s.topic, recent)
	after, afterErr := diskBytesRead(s.broker.PID())
	return after - before, errors.Join(beforeErr, err, afterErr)
}
