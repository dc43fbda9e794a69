package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// mostListed is how many items of a list are printed before "and N more". JSON always has them all.
const mostListed = 10

// number writes 1234567 as 1,234,567.
func number[N int | int32 | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// counted writes "1 key" or "2 keys".
func counted[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// listed joins the first few items, or all.
func listed[T any](items []T, separator string, all bool) string {
	var words []string
	for i, item := range items {
		if i == mostListed && !all {
			words = append(words, fmt.Sprintf("and %s more", number(len(items)-i)))
			break
		}
		words = append(words, fmt.Sprint(item))
	}
	return strings.Join(words, separator)
}

func byteSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, " B")
	}
	scaled, units := float64(bytes)/1024, "KMGTPE"
	for ; scaled >= 1024; units = units[1:] {
		scaled /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", scaled, units[0])
}

func ago(t time.Time) string {
	return max(0, time.Since(t)).Round(time.Second).String() + " ago"
}

// advise adds the command to run next to the errors that Kafka clients are sent too.
func advise(err error) error {
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return fmt.Errorf("%w\n`weir topic list` shows the topics", err)
	case errors.Is(err, kerr.TopicAlreadyExists):
		return fmt.Errorf("%w\nChange it with `weir topic set` or `weir topic grow`", err)
	case errors.Is(err, kerr.GroupIDNotFound):
		return fmt.Errorf("%w\n`weir group list` shows the groups", err)
	}
	return err
}
