package main

import (
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"weir/cli"
)

// loginFlags adds the flags for credentials and TLS. Each starts out as the environment variable of its name.
func loginFlags(cmd *cobra.Command) *cli.Login {
	var login cli.Login
	text := func(field *string, name, usage string) {
		variable := "WEIR_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		*field = os.Getenv(variable)
		cmd.Flags().Func(name, usage+" (or "+variable+")", setNonEmpty(field))
	}
	text(&login.User, "user", "log in as `NAME`, with the password in "+cli.PasswordVariable)
	text(&login.PasswordFile, "password-file", "read that password from `FILE`")
	text(&login.CA, "tls-ca", "use TLS, and trust the authorities in `FILE`")
	text(&login.Certificate, "tls-certificate", "use TLS, and log in with the certificate in `FILE`")
	text(&login.Key, "tls-key", "read that certificate's key from `FILE`")
	// A value that is no boolean counts as true, so that a slip sends no password in the clear.
	value := os.Getenv("WEIR_TLS")
	wanted, err := strconv.ParseBool(value)
	cmd.Flags().BoolVar(&login.TLS, "tls", wanted || err != nil && value != "", "use TLS, and trust the system's authorities (or WEIR_TLS=true)")
	return &login
}
