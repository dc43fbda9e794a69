package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

// longestRun bounds the flags that say how long to go on.
const longestRun = 1000 * time.Hour

// atMostOne refuses a command line that has several of the flags.
func atMostOne(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, _ []string) error {
		given := ""
		for _, name := range names {
			if !cmd.Flags().Changed(name) {
				continue
			}
			if given != "" {
				return fmt.Errorf("--%s and --%s do not go together; see `%s --help`", given, name, cmd.CommandPath())
			}
			given = name
		}
		return nil
	}
}

// inRange checks a flag's value once it has been parsed.
func inRange[N ~int | ~int32 | ~int64](name string, value *N, least, most N) cobra.PositionalArgs {
	return func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed(name) && (*value < least || *value > most) {
			return fmt.Errorf("--%s must be from %v to %v", name, least, most)
		}
		return nil
	}
}

// arguments accepts from least to most arguments, and otherwise shows what is wanted.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// setNonEmpty refuses an empty value, which is usually an unset shell variable and would pass for the default.
func setNonEmpty(field *string) func(string) error {
	return func(value string) error {
		if value == "" {
			return errors.New("it cannot be empty")
		}
		*field = value
		return nil
	}
}
