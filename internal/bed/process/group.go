// Package process runs child processes that never outlive their parent, and keeps their logs.
package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	gexe "github.com/vladimirvivien/gexe/exec"
)

// Group is a set of child processes and the private folder that they work in. A watchdog process
// ends them and removes the folder should this process die first, even by SIGKILL.
type Group struct {
	// Binary is the path of olmconform.
	Binary string
	// Dir is readable by this user only.
	Dir string
	// LogDir has one file for each name that a process was started under.
	LogDir string

	watchdog *exec.Cmd
	orders   io.WriteCloser

	mu      sync.Mutex
	running map[*Process]bool
	logs    map[string]bool
	closed  bool
}

// NewGroup starts an empty group. Logs go to logDir or, if that is empty, into the group's folder.
func NewGroup(logDir string) (*Group, error) {
	binary, err := FindBinary()
	if err != nil {
		return nil, err
	}
	if logDir != "" {
		if err := os.MkdirAll(logDir, 0o755); err != nil {
			return nil, err
		}
	}
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temp, dirPrefix)
	if err != nil {
		return nil, err
	}
	g := &Group{Binary: binary, Dir: dir, LogDir: cmp.Or(logDir, dir), running: map[*Process]bool{}, logs: map[string]bool{}}
	g.watchdog = newProc([]string{binary, WatchdogCommand, dir}).Command()
	if g.orders, err = g.watchdog.StdinPipe(); err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", binary, err), os.Remove(dir))
	}
	return g, nil
}

// Command says what to run.
type Command struct {
	// Name labels the process in errors, and names its log.
	Name string
	Args []string
	Env  []string
	// Dir is the working directory; the default is the group's.
	Dir string
	// Stdout, if set, takes standard output away from the log.
	Stdout io.Writer
}

// Start runs a command in the background. Starting a name again adds to the same log.
func (g *Group) Start(command Command) (*Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, fmt.Errorf("starting %s: the run is over", command.Name)
	}
	p := &Process{name: command.Name, log: filepath.Join(g.LogDir, command.Name+".log"), done: make(chan struct{})}
	log, err := g.openLog(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	proc := newProc(command.Args)
	cmd := proc.Command()
	cmd.Env, cmd.Dir = command.Env, cmp.Or(command.Dir, g.Dir)
	cmd.Stdout, cmd.Stderr = cmp.Or[io.Writer](command.Stdout, log), log
	cmd.WaitDelay = time.Second // A grandchild may hold Stdout open.
	if err := proc.Start().Err(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", command.Name, err)
	}
	p.pid = proc.ID()
	g.running[p] = true
	fmt.Fprintln(g.orders, watch, p.pid)

	go func() {
		p.err = proc.Wait().Err()
		killGroup(p.pid) // Whatever it started goes with it.
		g.mu.Lock()
		fmt.Fprintln(g.orders, forget, p.pid)
		delete(g.running, p)
		g.mu.Unlock()
		close(p.done)
	}()
	return p, nil
}

// openLog empties a log that an earlier run left, and appends to one of this run.
func (g *Group) openLog(path string) (*os.File, error) {
	flags := os.O_CREATE | os.O_WRONLY | os.O_APPEND
	if !g.logs[path] {
		flags |= os.O_TRUNC
	}
	g.logs[path] = true
	return os.OpenFile(path, flags, 0o644)
}

// Output runs a command to its end and returns its standard output.
func (g *Group) Output(ctx context.Context, command Command) ([]byte, error) {
	var output bytes.Buffer
	command.Stdout = &output
	p, err := g.Start(command)
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		p.Kill()
		return nil, fmt.Errorf("%s: %w", command.Name, context.Cause(ctx))
	case <-p.Done():
	}
	if !p.Succeeded() {
		return nil, p.ExitError()
	}
	return output.Bytes(), nil
}

// Close kills every process and removes the folder. Nothing in it is worth a graceful stop.
func (g *Group) Close() error {
	g.mu.Lock()
	wasClosed := g.closed
	g.closed = true
	running := slices.Collect(maps.Keys(g.running))
	g.mu.Unlock()
	if wasClosed {
		return nil
	}
	for _, p := range running {
		p.Kill()
	}
	_ = g.watchdog.Process.Kill() // It has nothing left to do, and may still be starting.
	_ = g.watchdog.Wait()
	return os.RemoveAll(g.Dir)
}

// newProc prepares a process in a process group of its own, so that Ctrl-C reaches only olmconform.
func newProc(args []string) *gexe.Proc {
	// gexe splits and expands a command string, which would break paths with spaces or dollars.
	// It gets a constant path instead, which it does not look up, and the real words go in after.
	proc := gexe.NewProcWithContext(context.Background(), "/placeholder")
	cmd := proc.Command()
	cmd.Path, cmd.Args = args[0], args
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return proc
}
