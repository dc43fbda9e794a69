//go:build compat

package compat

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

// run returns all that the program printed. So does its error.
func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), nil
}

// feed runs a producer with the records as its input.
func feed(cmd *exec.Cmd, records []order.Record) (string, error) {
	cmd.Stdin = asLines(records)
	return run(cmd)
}

// asLines puts a key, a tab and a value on each line.
func asLines(records []order.Record) io.Reader {
	var lines bytes.Buffer
	for _, record := range records {
		lines.WriteString(record.Key + "\t" + record.Value + "\n")
	}
	return &lines
}

// stream runs a program that prints one record a line, and passes each on as it comes.
func stream(cmd *exec.Cmd, each func(driver.Placed)) error {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err = scanRecords(stdout, each); err != nil {
		_ = cmd.Process.Kill()
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return nil
}

// scanRecords reads lines in the format of Kafka's console consumer, with tabs between the fields:
//
//	Partition:3  Offset:17  KEY  VALUE
func scanRecords(r io.Reader, each func(driver.Placed)) error {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		fields := strings.Split(lines.Text(), "\t")
		if len(fields) != 4 {
			return fmt.Errorf("not a record: %q", lines.Text())
		}
		placed, err := parsePlace(strings.TrimPrefix(fields[0], "Partition:"), strings.TrimPrefix(fields[1], "Offset:"))
		if err != nil {
			return err
		}
		placed.Record = order.Record{Key: fields[2], Value: fields[3]}
		each(placed)
	}
	return lines.Err()
}

func parsePlace(partition, offset string) (driver.Placed, error) {
	p, badPartition := strconv.ParseInt(partition, 10, 32)
	o, badOffset := strconv.ParseInt(offset, 10, 64)
	return driver.Placed{Partition: int32(p), Offset: o}, errors.Join(badPartition, badOffset)
}
