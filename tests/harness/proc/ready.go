package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	began := time.Now()
	for {
		err := s.probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.Join(errors.New("it ended before it was ready"), s.exitErr)
		case <-ctx.Done():
			return fmt.Errorf("not ready: %w", err)
		case <-time.After(time.Millisecond + time.Since(began)/50): // a timed start errs by 2% at most
		}
	}
}

func (s *Server) probe(ctx context.Context) error {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", s.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := askForBrokers(conn); err != nil || s.Admin == "" {
		return err
	}
	admin, err := dialer.DialContext(ctx, "tcp", s.Admin)
	if err != nil {
		return err
	}
	return admin.Close()
}

// askForBrokers uses no client, whose back-off would blur the time to start.
func askForBrokers(conn net.Conn) error {
	request := kmsg.MetadataRequest{Version: 1, Topics: []kmsg.MetadataRequestTopic{}}
	if _, err := conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, &request, 1)); err != nil {
		return err
	}
	var header struct{ Size, CorrelationID int32 }
	if err := binary.Read(conn, binary.BigEndian, &header); err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(conn, int64(header.Size)-4))
	if err != nil {
		return err
	}
	response := kmsg.MetadataResponse{Version: request.Version}
	if err := response.ReadFrom(body); err != nil {
		return err
	}
	if len(response.Brokers) == 0 {
		return errors.New("its metadata lists no broker")
	}
	return nil
}
