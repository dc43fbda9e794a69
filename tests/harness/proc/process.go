// Package proc builds, starts and stops the brokers that the tests, the demo
// and the benchmark talk to: Weir, and Apache Kafka as a peer.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Patience bounds every wait. It is long, so that only a hang exceeds it.
const Patience = 4 * time.Minute

// Server is a broker's process. It can be stopped and started again, on the
// same ports and data. Its methods are not for concurrent use, but for Log.
type Server struct {
	Addr    string // the Kafka listener
	Admin   string // the HTTP listener; empty for Apache Kafka
	DataDir string

	name    string
	command []string
	env     []string
	logPath string
	ports   []*port

	process *os.Process
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// Start runs the process and returns once it answers a Metadata request.
func (s *Server) Start(ctx context.Context) error {
	if s.Running() {
		return fmt.Errorf("%s is already running", s.name)
	}
	if err := s.spawn(); err != nil {
		return fmt.Errorf("starting %s: %w", s.name, err)
	}
	if err := s.awaitReady(ctx); err != nil {
		s.Kill()
		return fmt.Errorf("starting %s: %w\n%s", s.name, err, s.Log())
	}
	return nil
}

func (s *Server) spawn() error {
	log, err := os.OpenFile(s.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := Command(context.Background(), s.command[0], s.command[1:]...)
	cmd.Env = append(os.Environ(), s.env...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		s.exitErr = cmd.Wait()
		close(exited)
	}()
	return nil
}

// Command is exec.CommandContext for a child that must not outlive this process.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = endWithParent()
	return cmd
}

// Running reports whether the process is alive.
func (s *Server) Running() bool {
	if s.process == nil {
		return false
	}
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// Stop sends SIGTERM and waits. It returns an error unless the exit is clean.
func (s *Server) Stop() error {
	if err := s.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return s.Wait()
}

// Wait waits for the process to end and returns an error unless it ends cleanly.
func (s *Server) Wait() error {
	select {
	case <-s.exited:
		return s.exitErr
	case <-time.After(Patience):
		_ = s.Signal(syscall.SIGQUIT) // leaves its stacks in the log
		time.Sleep(time.Second)
		s.Kill()
		return fmt.Errorf("%s did not end within %v", s.name, Patience)
	}
}

// Kill sends SIGKILL and waits for the process to end.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill() // fails only if it has ended
		<-s.exited
	}
}

// Close kills the process and gives up its ports. It deletes no files.
func (s *Server) Close() {
	s.Kill()
	for _, p := range s.ports {
		p.release()
	}
}

// Signal sends a signal to the process.
func (s *Server) Signal(signal os.Signal) error { return s.process.Signal(signal) }

// PID returns the id of the latest process.
func (s *Server) PID() int { return s.process.Pid }

// Log returns what the server has printed, over all its runs.
func (s *Server) Log() string {
	log, err := os.ReadFile(s.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}
