package main

import (
	"context"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"weir/cli"
)

// kafkaCommand gives cmd --broker, --json and the flags for logging in, and makes it call run.
func kafkaCommand(cmd *cobra.Command, run func(ctx context.Context, kafka cli.Kafka, args []string) error) *cobra.Command {
	address, output, login := addressFlag(cmd, cli.KafkaListener), outputFlag(cmd), loginFlags(cmd)
	broker := func(context.Context) (cli.Kafka, error) {
		access, err := login.KafkaOptions()
		return cli.Kafka{Output: output(), Addr: *address, Access: access}, err
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		kafka, err := broker(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), kafka, args)
	}
	completeKafka(cmd, broker)
	return cmd
}

// interruptible ends the context at the first signal to stop, and lets a later one end the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	// Not at once: timeout(1) sends its one signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	// A closed pipe is then a failed write, after which the command can still clean up.
	signal.Ignore(syscall.SIGPIPE)
	return ctx, stop
}
