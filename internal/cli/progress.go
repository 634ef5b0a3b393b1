package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/olmconform/olmconform/internal/report"
	"github.com/olmconform/olmconform/internal/report/plain"
	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// progress prints a line for each finished scenario. On a terminal it also keeps a last line that
// says what is running.
type progress struct {
	out   io.Writer
	total int
	// width is zero unless out is a terminal.
	width  int
	colour bool

	mu           sync.Mutex
	running      []string
	done, failed int
}

func newProgress(out io.Writer, total int) *progress {
	p := &progress{out: out, total: total}
	if file, ok := out.(*os.File); ok && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(file.Fd())) // It fails, with zero, on anything but a terminal.
		p.colour = p.width > 0 && os.Getenv("NO_COLOR") == ""
	}
	return p
}

func (p *progress) Started(s scenario.Scenario) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = append(p.running, s.ID)
	p.drawStatus()
}

var statusColours = map[report.Status]int{report.Passed: 32, report.Failed: 31, report.Skipped: 33}

func (p *progress) Finished(result report.Scenario) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.running, result.ID); i >= 0 {
		p.running = slices.Delete(p.running, i, i+1)
	}
	p.done++
	if result.Status == report.Failed {
		p.failed++
	}
	status := fmt.Sprintf("%-7s", result.Status)
	if p.colour {
		status = fmt.Sprintf("\x1b[%dm%s\x1b[0m", statusColours[result.Status], status)
	}
	p.clear()
	line := result.ID
	for _, breach := range result.Breaches {
		line += "; broke " + breach.ID()
	}
	fmt.Fprintf(p.out, "%s %s %5.1fs  %s\n", p.count(), status, result.Seconds, plain.Line(line))
	p.drawStatus()
}

// count says how far the run is. The total is zero if it is not known.
func (p *progress) count() string {
	if p.total == 0 || p.done > p.total {
		return fmt.Sprintf("%3d", p.done)
	}
	return fmt.Sprintf("%*d/%d", len(fmt.Sprint(p.total)), p.done, p.total)
}

func (p *progress) drawStatus() {
	if p.width <= 0 || len(p.running) == 0 {
		return
	}
	p.clear()
	line := fmt.Sprintf("%s done, %d failed; running %s", p.count(), p.failed, strings.Join(p.running, ", "))
	fmt.Fprintf(p.out, "%.*s", p.width-1, plain.Line(line))
}

// clear erases the terminal's last line.
func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
