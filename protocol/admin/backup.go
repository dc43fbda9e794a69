package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"weir/core/broker"
)

const (
	backupType = "application/x-tar"
	// backupOutcome is the trailer that says backupWhole, or else why the archive ends early.
	backupOutcome = "Weir-Backup"
	backupWhole   = "whole"
	// backupPatience is how long a client may take no bytes, since no file of its backup is deleted meanwhile.
	backupPatience = time.Minute
)

func (s *server) backup(session *broker.Session, _ *http.Request) (any, error) {
	backup, err := s.broker.Backup(session)
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", backupType)
		w.Header().Set("Trailer", backupOutcome)
		outcome := backupWhole
		if err := backup.Send(impatientWriter{w}); err != nil {
			s.logger.Warn("a backup was not completed", "cause", err)
			outcome = err.Error()
		}
		if err := backup.Close(); err != nil {
			s.logger.Warn("files that were kept for a backup stay until the next start", "cause", err)
		}
		w.Header().Set(backupOutcome, outcome)
	}), nil
}

type impatientWriter struct{ http.ResponseWriter }

func (w impatientWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(backupPatience)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

// Backup writes a backup to w, and returns its size. After an error, what was written is of no use.
func (c Client) Backup(ctx context.Context, w io.Writer) (bytes int64, err error) {
	err = c.exchange(ctx, http.MethodPost, "/backup", nil, func(response *http.Response) (understood bool, err error) {
		if response.Header.Get("Content-Type") != backupType {
			return false, nil
		}
		if bytes, err = io.Copy(w, response.Body); err == nil && response.Trailer.Get(backupOutcome) != backupWhole {
			err = errors.New(response.Trailer.Get(backupOutcome))
		}
		if err != nil {
			err = fmt.Errorf("the backup was not completed: %w", err)
		}
		return true, err
	})
	return bytes, err
}
