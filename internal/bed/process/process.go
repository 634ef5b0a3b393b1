package process

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"
)

const (
	quotedLogLines = 20
	maxLogTail     = 1 << 20
)

// Process is a child that a Group started.
type Process struct {
	name string
	log  string
	pid  int
	done chan struct{}
	err  error
}

// Name is the name that the process was started under.
func (p *Process) Name() string { return p.name }

// PID is the process's id.
func (p *Process) PID() int { return p.pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Succeeded reports whether a process that is done exited with status 0.
func (p *Process) Succeeded() bool { return p.err == nil }

// Kill ends the process and all that it started with SIGKILL, and waits for it.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		killGroup(p.pid)
		<-p.done
	}
}

// ExitError says how a process that is done ended, with its last log lines.
func (p *Process) ExitError() error {
	how := "exit status 0"
	if p.err != nil {
		how = p.err.Error()
	}
	return fmt.Errorf("%s ended (%s); %s", p.name, how, p.LastLines())
}

// LastLines quotes the end of the log, for an error message.
func (p *Process) LastLines() string {
	log := bytes.TrimSpace(p.Log())
	if len(log) == 0 {
		return "it logged nothing"
	}
	lines := bytes.Split(log, []byte("\n"))
	lines = lines[max(0, len(lines)-quotedLogLines):]
	return "its last log lines:\n    " + string(bytes.Join(lines, []byte("\n    ")))
}

// Log returns up to the last MiB that the process wrote.
func (p *Process) Log() []byte {
	file, err := os.Open(p.log)
	if err != nil {
		return []byte(err.Error())
	}
	defer file.Close()
	_, _ = file.Seek(-maxLogTail, io.SeekEnd) // It fails, and stays at the start, in a shorter file.
	tail, err := io.ReadAll(io.LimitReader(file, maxLogTail))
	if err != nil {
		return []byte(err.Error())
	}
	return tail
}

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // The group may be gone already.
}
