package process

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// WatchdogCommand is the hidden subcommand of olmconform that runs Watchdog.
const WatchdogCommand = "__watchdog"

const dirPrefix = "olmconform-"

// The orders that a Group gives its watchdog, each followed by a process id.
const (
	watch  = "watch"
	forget = "forget"
)

// Watchdog reads a Group's orders until their pipe closes, which the kernel sees to however the
// parent ends. It then kills the process groups still listed and removes the Group's folder.
// Unlike Linux's parent-death signal, this reaches grandchildren and works on macOS.
func Watchdog(orders io.Reader, dir string) error {
	if !strings.HasPrefix(filepath.Base(dir), dirPrefix) {
		return fmt.Errorf("%s is not the folder of a run", dir)
	}
	leaders := map[int]bool{}
	for {
		var order string
		var pid int
		if _, err := fmt.Fscanln(orders, &order, &pid); err != nil {
			break
		}
		if order == watch && pid > 1 {
			leaders[pid] = true
		} else {
			delete(leaders, pid)
		}
	}
	for leader := range leaders {
		killGroup(leader)
	}
	// A process may create one last file between the signal and its death.
	if os.RemoveAll(dir) == nil {
		return nil
	}
	time.Sleep(time.Second)
	return os.RemoveAll(dir)
}
