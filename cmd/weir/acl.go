package main

import (
	"context"

	"github.com/spf13/cobra"

	"weir/cli"
	"weir/core/access"
)

func newACLCommand() *cobra.Command {
	list := adminCommand(&cobra.Command{Use: "list", Short: "List the ACLs", Args: arguments(0, 0)},
		func(ctx context.Context, remote cli.Remote, _ []string) error { return remote.ListACLs(ctx) })
	return commandGroup("acl", "Manage who may do what", list,
		grantCommand("add", "Allow a user operations on resources, or deny them", cli.Remote.AddACLs),
		grantCommand("remove", "Remove ACLs, given as they were added", cli.Remote.RemoveACLs))
}

func grantCommand(name, short string, run func(cli.Remote, context.Context, []access.ACL) error) *cobra.Command {
	var grant cli.Grant
	cmd := adminCommand(&cobra.Command{
		Use: name + " USER OPERATION[,OPERATION...]", Short: short, Args: arguments(2, 2),
		Example: "  weir acl " + name + " alice read --topic orders --group billing",
	}, func(ctx context.Context, remote cli.Remote, args []string) error {
		acls, err := grant.ACLs(args[0], args[1])
		if err != nil {
			return err
		}
		return run(remote, ctx, acls)
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&grant.Topics, "topic", nil, "on the topic `NAME`, or * for all; may be repeated")
	flags.StringArrayVar(&grant.Groups, "group", nil, "on the group `NAME`, or * for all; may be repeated")
	flags.StringArrayVar(&grant.TransactionalIDs, "transactional-id", nil, "on the transactional id `NAME`, or * for all; may be repeated")
	flags.BoolVar(&grant.Cluster, "cluster", false, "on the cluster")
	flags.BoolVar(&grant.Prefixed, "prefixed", false, "on every name that starts with those given")
	flags.BoolVar(&grant.Deny, "deny", false, "deny the operations, whatever else allows them")
	flags.StringVar(&grant.Host, "host", access.Wildcard, "only for clients at the IP address `ADDR`")
	return cmd
}
