// Package remote drives a client library in another language. One process serves all of a test's jobs, several at once,
// each with a new client. It reads one request a line and prints one reply a line, both as JSON, and ends with its input.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"sync"

	"weir/tests/harness/driver"
	"weir/tests/harness/order"
)

// request starts a job, or with the operation "cancel" asks a consumer to leave its group.
type request struct {
	ID         int         `json:"id"`
	Operation  string      `json:"operation"` // produce, consume, cancel, partitions, create, grow, set, get or delete
	Addr       string      `json:"addr"`
	Topic      string      `json:"topic"`
	Records    [][2]string `json:"records"` // each a key and a value
	Codec      string      `json:"codec"`
	Group      string      `json:"group"`
	Latest     bool        `json:"latest"`
	Count      int         `json:"count"`
	Partitions int32       `json:"partitions"`
	Setting    string      `json:"setting"`
	Value      string      `json:"value"`
}

// reply tells of one record, or with Done that the job has ended.
type reply struct {
	ID        int    `json:"id"`
	Key       string `json:"key"`
	Value     string `json:"value"` // with Done, the job's result
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset,string"` // JavaScript's numbers are too short
	Done      bool   `json:"done"`
	Error     string `json:"error"`
}

// Program is a running process that serves jobs.
type Program struct {
	cmd        *exec.Cmd
	complaints bytes.Buffer
	ended      chan struct{}
	failure    error // set before ended is closed

	writing  sync.Mutex
	requests *json.Encoder

	mu   sync.Mutex
	jobs []func(reply) // by id
}

// Start starts the program.
func Start(cmd *exec.Cmd) (*Program, error) {
	p := &Program{cmd: cmd, ended: make(chan struct{})}
	cmd.Stderr = &p.complaints
	input, inputErr := cmd.StdinPipe()
	output, err := cmd.StdoutPipe()
	if err := errors.Join(inputErr, err); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.requests = json.NewEncoder(input)
	go func() {
		defer close(p.ended)
		err := p.dispatch(json.NewDecoder(output))
		_ = cmd.Process.Kill() // fails only if it has ended
		p.failure = fmt.Errorf("%s ended: %w", cmd, errors.Join(err, cmd.Wait()))
	}()
	return p, nil
}

// Close kills the program, and returns what it printed as errors.
func (p *Program) Close() string {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.ended
	return p.complaints.String()
}

func (p *Program) dispatch(replies *json.Decoder) error {
	for {
		var r reply
		if err := replies.Decode(&r); err != nil {
			return err
		}
		p.mu.Lock()
		p.jobs[r.ID](r)
		p.mu.Unlock()
	}
}

func (p *Program) send(r request) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.requests.Encode(r)
}

// call runs one job and returns its result. It does not call each once it has returned.
func (p *Program) call(ctx context.Context, topic driver.Topic, job request, each func(driver.Placed)) (string, error) {
	done := make(chan reply, 1)
	p.mu.Lock()
	job.ID, job.Addr, job.Topic = len(p.jobs), topic.Addr, topic.Name
	p.jobs = append(p.jobs, func(r reply) {
		if r.Done {
			done <- r
		} else {
			each(driver.Placed{Record: order.Record{Key: r.Key, Value: r.Value}, Partition: r.Partition, Offset: r.Offset})
		}
	})
	p.mu.Unlock()
	if err := p.send(job); err != nil {
		return "", err
	}
	select {
	case r := <-done:
		if r.Error != "" {
			return "", fmt.Errorf("%s: %s", job.Operation, r.Error)
		}
		return r.Value, nil
	case <-p.ended:
		return "", p.failure
	case <-ctx.Done():
		p.mu.Lock()
		p.jobs[job.ID] = func(reply) {}
		p.mu.Unlock()
		return "", errors.Join(fmt.Errorf("%s: %w", job.Operation, ctx.Err()), p.send(request{ID: job.ID, Operation: "cancel"}))
	}
}
