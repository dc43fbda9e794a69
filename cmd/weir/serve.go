package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"weir/config"
	"weir/node"
)

func newServeCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker",
		Long: "Run the broker. Flags beat the configuration file, and it needs neither.\n" +
			"SIGHUP re-reads the file. SIGTERM and SIGINT finish the requests in flight, then stop.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return node.Run(cmd.Context(), flags, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	cmd.Flags().Func("config", "read the configuration from `FILE`", setNonEmpty(&flags.Path))
	overrideFlags(cmd, &flags)
	return cmd
}

// overrideFlags adds the flags that beat the configuration file.
func overrideFlags(cmd *cobra.Command, flags *config.Flags) {
	text := func(field *string, name, usage string) { cmd.Flags().Func(name, usage, setNonEmpty(field)) }
	text(&flags.DataDir, "data-dir", "keep data in `DIR` (default ./"+config.DefaultDataDir+")")
	text(&flags.Listen, "listen", "serve Kafka clients on `ADDR` (default "+config.DefaultListen+")")
	text(&flags.Advertise, "advertise", "tell clients to connect to `ADDR` (default: the address they arrived on)")
	text(&flags.Admin, "admin", "serve HTTP on `ADDR` (default "+config.DefaultAdmin+")")
	text(&flags.PluginDir, "plugin-dir", "load each NAME.wasm that appears in `DIR`")
	text(&flags.Authentication, "authentication", "have clients log in by `METHOD`: sasl, mtls or none (the default)")
	text(&flags.TLS.Certificate, "tls-certificate", "serve TLS with the certificate chain in `FILE`")
	text(&flags.TLS.Key, "tls-key", "read that certificate's key from `FILE`")
	text(&flags.TLS.ClientCA, "tls-client-ca", "under mtls, let in the clients that an authority in `FILE` has signed")
	text(&flags.AllowedHosts, "allowed-hosts", "also answer HTTP under these host `NAMES`, with commas between them")
	cmd.Flags().BoolVar(&flags.AllowAnonymous, "allow-anonymous", false,
		"listen beyond loopback without authentication, although that lets anyone in")
	cmd.Flags().SortFlags = false
}
