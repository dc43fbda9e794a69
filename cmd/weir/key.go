package main

import (
	"context"

	"github.com/spf13/cobra"

	"weir/cli"
)

func newKeyCommand() *cobra.Command {
	var key []byte
	var inHex bool
	locate := adminCommand(&cobra.Command{
		Use:     "locate TOPIC KEY",
		Short:   "Show where an order key lives and has lived; this reads the whole topic",
		Example: "  weir key locate orders customer-17\n  weir key locate orders --hex 00000011",
		Args: cobra.MatchAll(arguments(2, 2), func(_ *cobra.Command, args []string) (err error) {
			key, err = cli.ParseKey(args[1], inHex)
			return err
		}),
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		return remote.LocateKey(ctx, args[0], key)
	})
	locate.Flags().BoolVar(&inHex, "hex", false, "KEY is in hexadecimal")
	return commandGroup("key", "Find a key's records", locate)
}
