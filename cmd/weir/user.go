package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/config"
	"weir/core/access"
	"weir/protocol/admin"
)

func newUserCommand() *cobra.Command {
	list := adminCommand(&cobra.Command{Use: "list", Short: "List the users", Args: arguments(0, 0)},
		func(ctx context.Context, remote cli.Remote, _ []string) error { return remote.ListUsers(ctx) })
	remove := adminCommand(&cobra.Command{Use: "remove NAME", Short: "Remove a user, whose open connections lose every right", Args: arguments(1, 1)},
		func(ctx context.Context, remote cli.Remote, args []string) error {
			return remote.RemoveUser(ctx, args[0])
		})
	return commandGroup("user", "Manage who may log in", newUserAddCommand(), list, remove)
}

func newUserAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a user, or replace one; the password is asked for, or read from standard input",
	}
	var user admin.NewUser
	var offline config.Flags
	address, output, login := config.DefaultAdmin, outputFlag(cmd), loginFlags(cmd)
	cmd.Flags().Func("data-dir", "write to the data of a stopped broker in `DIR`, with no login", setNonEmpty(&offline.DataDir))
	cmd.Flags().Func("config", "the same, for the stopped broker that `FILE` configures", setNonEmpty(&offline.Path))
	// As on every command, --admin takes the broker's address. Without one, it makes an administrator.
	bare := 0
	cmd.Flags().BoolFunc("admin", "make the user an administrator; with HOST:PORT after it, the broker's HTTP address instead", func(value string) error {
		if value == "true" {
			bare++
			return nil
		}
		return setNonEmpty(&address)(value)
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		var names []string
		for _, arg := range args {
			if bare > 0 && strings.Contains(arg, ":") { // which no user's name does
				address, bare = arg, bare-1
			} else {
				names = append(names, arg)
			}
		}
		if len(names) != 1 {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		if offline != (config.Flags{}) && address != config.DefaultAdmin {
			return errors.New("give either the address of a running broker, or the data of a stopped one")
		}
		user.Name, user.Admin = names[0], bare > 0
		return access.CheckUserName(user.Name)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if user.Password, err = output().NewPassword(cmd.InOrStdin()); err != nil {
			return err
		}
		if offline != (config.Flags{}) {
			return output().SetUserOffline(offline, user)
		}
		remote, err := connect(cmd.Context(), output(), address, login)
		if err != nil {
			return err
		}
		return remote.SetUser(cmd.Context(), user)
	}
	return cmd
}
