// Package node wires the parts of a broker together and runs them as a process.
package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"weir/config"
	"weir/core/broker"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/plugins"
	"weir/protocol/admin"
	"weir/protocol/kafka"
)

const (
	// compiledDir, in the data directory, caches plugins' machine code.
	compiledDir = "compiled"
	// shutdownGrace is how long requests in flight may take once the node is told to stop.
	shutdownGrace = 20 * time.Second

	httpHeaderTimeout  = 10 * time.Second
	httpRequestTimeout = 5 * time.Minute
	httpIdleTimeout    = 2 * time.Minute
)

type node struct {
	flags  config.Flags
	config *config.Config
	logger *slog.Logger
	broker *broker.Broker
	// offline is set if the node serves nobody but the owner of its files.
	offline bool
	// loadedAtStart has the hash of each module in the plugin directory that the watcher has yet to see.
	loadedAtStart map[string][sha256.Size]byte

	httpConnections int // the most
}

// Run serves until SIGTERM, SIGINT or the end of ctx, which are no error, or until the broker fails.
func Run(ctx context.Context, flags config.Flags, logger *slog.Logger) (err error) {
	ctx, releaseSignals := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
	defer releaseSignals()
	// With the handler gone, a second signal ends the process at once.
	context.AfterFunc(ctx, releaseSignals)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	stopProfile, err := startProfile()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopProfile()) }()

	heedMemoryCap(logger)
	n := &node{flags: flags, logger: logger, loadedAtStart: map[string][sha256.Size]byte{}}
	if n.config, err = config.Load(flags); err != nil {
		return err
	}
	addresses, err := resolve(n.config, flags.AllowAnonymous, logger)
	if err != nil {
		return err
	}
	host := plugins.NewHost(plugins.Options{CacheDir: filepath.Join(n.config.DataDir, compiledDir), Logger: logger})
	defer host.Close()
	// The data directory comes before the ports, since sharing it is the graver mistake to report.
	if err := n.openBroker(host); err != nil {
		return err
	}
	err = n.listenAndServe(ctx, addresses, hangups)
	if closing := n.broker.Close(); err == nil {
		err = closing
	}
	if err == nil {
		logger.Info("stopped")
	}
	return err
}

func (n *node) openBroker(host *plugins.Host) (err error) {
	limits := n.config.Limits
	if n.httpConnections, err = shareDescriptors(&limits); err != nil {
		return err
	}
	fs, err := vfs.OpenDir(n.config.DataDir)
	if err != nil {
		return fmt.Errorf("opening the data directory: %w", err)
	}
	n.broker, err = broker.Open(broker.Options{FS: fs, Clock: clock.System{}, Plugins: host, Logger: n.logger, Limits: limits, Secured: n.config.Secured() && !n.offline})
	return err
}

func (n *node) listenAndServe(ctx context.Context, addresses endpoints, hangups <-chan os.Signal) error {
	if err := addresses.listen(); err != nil {
		return err
	}
	defer addresses.close()
	// A topic in the file may name a plugin in the directory.
	if err := n.loadPluginDir(ctx); err != nil {
		return err
	}
	if err := n.apply(ctx, n.config); err != nil && ctx.Err() == nil {
		return err
	}

	kafkaServer := kafka.NewServer(n.broker, n.logger)
	capacity := newHTTPCapacity(n.httpConnections)
	adminServer := &http.Server{
		Handler:           admin.NewHandler(n.broker, admin.Names{Hosts: n.config.AdminHosts(), Origins: n.config.AllowedOrigins}, capacity.admit, n.logger),
		ReadHeaderTimeout: httpHeaderTimeout,
		ReadTimeout:       httpRequestTimeout,
		ConnState:         capacity.track,
		ConnContext:       withConnection,
		IdleTimeout:       httpIdleTimeout,
		ErrorLog:          slog.NewLogLogger(n.logger.Handler(), slog.LevelWarn),
	}
	tasks, ctx := errgroup.WithContext(ctx)
	run := func(task func() error) {
		tasks.Go(func() error {
			if err := task(); ctx.Err() == nil {
				return err
			}
			return nil // it was told to stop
		})
	}
	for _, e := range addresses.kafka {
		options := kafka.ListenerOptions{Advertise: e.advertise, SASL: e.takesPasswords}
		run(func() error { return kafkaServer.Serve(e.socket, options) })
	}
	run(func() error { return adminServer.Serve(addresses.admin.socket) })
	run(func() error { return n.watchPluginDir(ctx) })
	run(func() error { return n.reloadOn(ctx, hangups) })
	run(func() error { return n.awaitFailure(ctx) })
	if n.broker.LacksUsers() {
		n.logger.Warn("authentication is on, but there is no user: stop the broker, and run `weir user add NAME --admin --data-dir DIR`")
	}
	n.logger.Info("ready", append(addresses.attributes(), "data", n.config.DataDir)...)

	<-ctx.Done()
	n.drain(ctx, kafkaServer, adminServer)
	return tasks.Wait()
}

func (n *node) awaitFailure(ctx context.Context) error {
	select {
	case <-n.broker.Failed():
		return n.broker.Err()
	case <-ctx.Done():
		return nil
	}
}

// drain lets the requests in flight finish.
func (n *node) drain(ctx context.Context, kafkaServer *kafka.Server, adminServer *http.Server) {
	n.logger.Info("stopping")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	var servers errgroup.Group
	servers.Go(func() error { return kafkaServer.Shutdown(ctx) })
	servers.Go(func() error { return errors.Join(adminServer.Shutdown(ctx), adminServer.Close()) })
	if err := servers.Wait(); err != nil {
		n.logger.Warn("some requests were cut off", "after", shutdownGrace, "error", err)
	}
}

func (n *node) apply(ctx context.Context, c *config.Config) error {
	if n.flags.Path == "" {
		return nil
	}
	if err := n.broker.ApplyFile(ctx, c.Topics); err != nil {
		return c.Locate(err)
	}
	return nil
}

func (n *node) reloadOn(ctx context.Context, hangups <-chan os.Signal) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
			if err := n.reload(ctx); err != nil {
				n.logger.Error("the configuration was not reloaded", "error", err)
			}
		}
	}
}

func (n *node) reload(ctx context.Context) error {
	if n.flags.Path == "" {
		return errors.New("the broker was started without --config")
	}
	fresh, err := config.Load(n.flags)
	if err != nil {
		return err
	}
	if err := n.apply(ctx, fresh); err != nil {
		return err
	}
	if !reflect.DeepEqual(fresh.Startup, n.config.Startup) {
		n.logger.Warn("the file's directories, addresses, security or [broker] settings differ from those in use, and need a restart")
	}
	n.logger.Info("reloaded the configuration", "file", n.flags.Path)
	return nil
}
