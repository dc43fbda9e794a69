package node

import (
	"errors"
	"log/slog"
	"path/filepath"

	"weir/config"
	"weir/plugins"
)

// SetUser adds or replaces a user in the data directory of a stopped broker, which it makes if need be.
func SetUser(flags config.Flags, name, password string, admin bool) (err error) {
	n := &node{logger: slog.New(slog.DiscardHandler)}
	if n.config, err = config.Load(flags); err != nil {
		return err
	}
	n.offline = true
	host := plugins.NewHost(plugins.Options{CacheDir: filepath.Join(n.config.DataDir, compiledDir), Logger: n.logger})
	defer host.Close()
	if err := n.openBroker(host); err != nil {
		return err
	}
	session := n.broker.Connect("localhost")
	err = n.broker.SetUser(session, name, password, admin)
	session.Close()
	return errors.Join(err, n.broker.Close())
}
