package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/olmconform/olmconform/internal/bed/sandbox/sandboxtest"
)

// shellTarget is the reference, started by a shell that also leaves a grandchild behind.
const shellTarget = `name: wrapped
host:
  processes:
    - name: shell
      command: [sh, -c, 'sleep 3600 & "$OLMCONFORM" reference run']
`

const usersKubeconfig = "# the user's own\n"

// run is one "olmconform sandbox" with a home and a temporary folder of its own.
type run struct {
	*testing.T
	home, temp, kubeconfig string
	command                *exec.Cmd
	stderr                 bytes.Buffer
	exited                 chan struct{}
}

func launch(t *testing.T, targetFile string) *run {
	// The short name leaves room for a socket's.
	temp, err := os.MkdirTemp("", "t ")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(temp) })
	r := &run{T: t, home: t.TempDir(), temp: temp, exited: make(chan struct{})}
	r.kubeconfig = filepath.Join(r.home, "sandbox.kubeconfig")
	require.NoError(t, os.WriteFile(filepath.Join(r.home, "config"), []byte(usersKubeconfig), 0o600))
	targetPath := filepath.Join(r.home, "target.yaml")
	require.NoError(t, os.WriteFile(targetPath, []byte(targetFile), 0o600))

	r.command = exec.Command(sandboxtest.Binary(t), "sandbox", "--kubeconfig-out", r.kubeconfig, "--target", targetPath)
	r.command.Env = append(os.Environ(), "HOME="+r.home, "TMPDIR="+r.temp, "KUBECONFIG="+filepath.Join(r.home, "config"))
	r.command.Stderr = &r.stderr
	require.NoError(t, r.command.Start())
	go func() {
		_ = r.command.Wait()
		close(r.exited)
	}()
	t.Cleanup(func() { _ = r.command.Process.Kill() })
	return r
}

func (r *run) awaitReady() {
	for {
		select {
		case <-r.exited:
			r.Fatalf("olmconform ended: %s", &r.stderr)
		case <-time.After(50 * time.Millisecond):
			if _, err := os.Stat(r.kubeconfig); err == nil {
				return
			}
		}
	}
}

// family returns a process and its descendants.
func family(pid string) []string {
	all := []string{pid}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, stat := range stats {
		candidate := filepath.Base(filepath.Dir(stat))
		if _, parent := stateOf(candidate); parent == pid {
			all = append(all, family(candidate)...)
		}
	}
	return all
}

// stateOf reads "pid (name) state parent ...". A zombie counts as gone.
func stateOf(pid string) (alive bool, parent string) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return false, ""
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	return fields[0] != "Z", fields[1]
}

// listeners returns the TCP addresses, in the kernel's hexadecimal, on which a process listens.
func listeners(pid string) (addresses []string) {
	sockets := map[string]bool{}
	descriptors, _ := filepath.Glob("/proc/" + pid + "/fd/*")
	for _, descriptor := range descriptors {
		link, _ := os.Readlink(descriptor)
		sockets[link] = true
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table)
		for row := range strings.Lines(string(rows)) {
			const address, state, inode, listening = 1, 3, 9, "0A"
			if fields := strings.Fields(row); fields[state] == listening && sockets["socket:["+fields[inode]+"]"] {
				addresses = append(addresses, fields[address])
			}
		}
	}
	return addresses
}

func (r *run) requireNothingLeft(processes []string) {
	require.Eventually(r, func() bool {
		left, _ := os.ReadDir(r.temp)
		for _, pid := range processes {
			if alive, _ := stateOf(pid); alive {
				return false
			}
		}
		return len(left) == 0
	}, time.Minute, 20*time.Millisecond, "a process or the run's folder is left")
	users, err := os.ReadFile(filepath.Join(r.home, "config"))
	require.NoError(r, err)
	require.Equal(r, usersKubeconfig, string(users))
	require.NoDirExists(r, filepath.Join(r.home, ".kube"))
}

// The three sandboxes run side by side, which also shows that runs do not collide.
func TestSandboxLeavesNothingBehind(t *testing.T) {
	runs := map[syscall.Signal]*run{}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		runs[signal] = launch(t, shellTarget)
	}
	for _, r := range runs {
		r.awaitReady()
	}
	for signal, r := range runs {
		config, err := clientcmd.BuildConfigFromFlags("", r.kubeconfig)
		require.NoError(t, err)
		_, err = discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
		require.NoError(t, err, "the end of one run must not harm another")

		processes := family(fmt.Sprint(r.command.Process.Pid))
		require.GreaterOrEqual(t, len(processes), 7, "olmconform, its watchdog, three components and the target's processes")
		var addresses []string
		for _, pid := range processes {
			addresses = append(addresses, listeners(pid)...)
		}
		require.Len(t, addresses, 5, "the API server, the registry and three proxies; etcd has no port")
		for _, address := range addresses {
			require.True(t, strings.HasPrefix(address, "0100007F:"), "%s is not 127.0.0.1", address)
		}

		require.NoError(t, r.command.Process.Signal(signal))
		<-r.exited
		r.requireNothingLeft(processes)
		if signal != syscall.SIGKILL {
			require.Zero(t, r.command.ProcessState.ExitCode(), r.stderr.String())
			require.NoFileExists(t, r.kubeconfig)
		}
	}
}

func TestDeadTargetGivesItsLastLogLines(t *testing.T) {
	r := launch(t, strings.Replace(shellTarget, `"$OLMCONFORM" reference run`, `seq 100; echo out of tea >&2; exit 7`, 1))
	<-r.exited
	require.Equal(t, 3, r.command.ProcessState.ExitCode())
	require.Regexp(t, `(?s)shell ended \(exit status 7\).*100\s+out of tea`, r.stderr.String())
	require.NoFileExists(t, r.kubeconfig)
	r.requireNothingLeft(nil)
}
