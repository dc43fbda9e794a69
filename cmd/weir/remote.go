package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/protocol/admin"
)

// commandGroup returns a command that only holds others.
func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("there is no command %q; see `%s --help`", args[0], cmd.CommandPath())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		// So that a mistyped command is reported, and not the flags that were meant for it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// addressFlag adds a listener's flag. The other listener's flag is refused, with advice.
func addressFlag(cmd *cobra.Command, l cli.Listener) *string {
	address, other := l.Default, l.Other()
	cmd.Flags().Func(l.Flag, "the broker's "+l.Protocol+" `ADDR` (default "+l.Default+")", setNonEmpty(&address))
	cmd.Flags().Func(other.Flag, "", func(string) error {
		return misdirected{fmt.Errorf("`%s` does not use the broker's %s port, so it takes no --%s.\n%s",
			cmd.CommandPath(), other.Protocol, other.Flag, l.Advice())}
	})
	cmd.Flags().Lookup(other.Flag).Hidden = true
	return &address
}

// misdirected is a flag's error that says all there is to say.
type misdirected struct{ error }

func explainFlagError(cmd *cobra.Command, err error) error {
	if whole, ok := errors.AsType[misdirected](err); ok {
		return whole
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// outputFlag adds --json. Call what it returns once the command runs.
func outputFlag(cmd *cobra.Command) func() cli.Output {
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	return func() cli.Output { return cli.Output{Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(), JSON: *asJSON} }
}

// adminCommand gives cmd --admin, --json and the flags for a login, and makes it call run once a broker has answered.
func adminCommand(cmd *cobra.Command, run func(ctx context.Context, remote cli.Remote, args []string) error) *cobra.Command {
	address, output, login := addressFlag(cmd, cli.AdminListener), outputFlag(cmd), loginFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		remote, err := connect(cmd.Context(), output(), *address, login)
		if err != nil {
			return err
		}
		return run(cmd.Context(), remote, args)
	}
	completeAdmin(cmd, func(ctx context.Context) (cli.Remote, error) { return connect(ctx, output(), *address, login) })
	return cmd
}

// connect sends no password until a broker has answered.
func connect(ctx context.Context, output cli.Output, address string, login *cli.Login) (cli.Remote, error) {
	client, err := login.AdminClient(address)
	if err == nil {
		err = admin.Client{Addr: client.Addr, TLS: client.TLS}.Ready(ctx)
	}
	if errors.Is(err, admin.ErrUnreachable) {
		err = fmt.Errorf("%w.\n%s", err, cli.AdminListener.Advice())
	}
	return cli.Remote{Output: output, Client: client}, err
}
