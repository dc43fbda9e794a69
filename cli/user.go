package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/term"

	"weir/config"
	"weir/node"
	"weir/protocol/admin"
)

// NewPassword asks twice on a terminal, without echo, and otherwise takes the first line of the input.
func (o Output) NewPassword(input io.Reader) (string, error) {
	if !isTerminal(input) {
		return readPassword(input)
	}
	var typed []string
	for _, prompt := range []string{"The new user's password: ", "The same again: "} {
		fmt.Fprint(o.Err, prompt)
		password, err := term.ReadPassword(int(input.(*os.File).Fd()))
		fmt.Fprintln(o.Err)
		if err != nil {
			return "", err
		}
		typed = append(typed, string(password))
	}
	if typed[0] != typed[1] {
		return "", Fail(ExitUsage, "the two passwords differ")
	}
	return typed[0], nil
}

// SetUserOffline adds or replaces a user in the data of a stopped broker.
func (o Output) SetUserOffline(flags config.Flags, user admin.NewUser) error {
	if err := node.SetUser(flags, user.Name, user.Password, user.Admin); err != nil {
		return err
	}
	return o.printUser(admin.UserChange{Name: user.Name, Admin: user.Admin})
}

// SetUser adds or replaces a user.
func (r Remote) SetUser(ctx context.Context, user admin.NewUser) error {
	change, err := r.Client.SetUser(ctx, user)
	if err != nil {
		return err
	}
	return r.printUser(change)
}

func (o Output) printUser(user admin.UserChange) error {
	return o.Print(user, func(page *Page) {
		if user.Admin {
			page.Line("Saved %s, an administrator with every right.", user.Name)
		} else {
			page.Line("Saved %s, who may do only what `weir acl add` allows.", user.Name)
		}
	})
}

// ListUsers prints the users.
func (r Remote) ListUsers(ctx context.Context) error {
	users, err := r.Client.Users(ctx)
	if err != nil {
		return err
	}
	return r.Print(users, func(page *Page) {
		table := Table{{"USER", "ADMINISTRATOR", "CREDENTIALS"}}
		for _, user := range users {
			table.Row(user.Name, fmt.Sprint(user.Admin), fmt.Sprint(slices.Sorted(maps.Keys(user.Iterations))))
		}
		page.Table(table)
	})
}

// RemoveUser removes a user.
func (r Remote) RemoveUser(ctx context.Context, name string) error {
	removal, err := r.Client.RemoveUser(ctx, name)
	if err != nil {
		return err
	}
	return r.Print(removal, func(page *Page) {
		page.Line("Removed %s. Any ACLs that name the user stay: see `weir acl list`.", name)
	})
}
