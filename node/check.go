package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"weir/config"
	"weir/core/broker"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/plugins"
)

// Check tries the configuration on an empty broker in memory. It binds no port and writes no file.
func Check(ctx context.Context, flags config.Flags) (c *config.Config, err error) {
	n := &node{flags: flags, logger: slog.New(slog.DiscardHandler), loadedAtStart: map[string][sha256.Size]byte{}}
	if n.config, err = config.Load(flags); err != nil {
		return nil, err
	}
	if _, err := resolve(n.config, flags.AllowAnonymous, n.logger); err != nil {
		return nil, err
	}
	host := plugins.NewHost(plugins.Options{})
	defer host.Close()
	n.broker, err = broker.Open(broker.Options{FS: vfs.NewSim(0), Clock: clock.System{}, Plugins: host, Logger: n.logger, Limits: n.config.Limits})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, n.broker.Close()) }()
	// Loading would make a directory that is missing.
	if _, err := os.Stat(n.config.PluginDir); !errors.Is(err, fs.ErrNotExist) {
		if err := n.loadPluginDir(ctx); err != nil {
			return nil, err
		}
	}
	return n.config, n.apply(ctx, n.config)
}
