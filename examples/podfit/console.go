package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/podfit/podfit/examples/podfit/internal/report"
)

const (
	// progressDelay keeps quick work from flickering.
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// secretURL matches a URL, and apart from that its credentials and its query,
// which a message about a misplaced argument would repeat.
var secretURL = regexp.MustCompile(`(://)(?:\S*@)?([^\s?"]*)(?:\?[^\s"]*)?`)

var lineBreak = regexp.MustCompile(`\s*[\n\t]\s*`)

// console writes warnings, the final error and, on a terminal, progress.
type console struct {
	out      io.Writer
	terminal bool
	// due is when progress may next be shown.
	due time.Time
	// shown is the width of the progress line, or zero.
	shown int
}

func newConsole(out io.Writer) *console {
	file, isFile := out.(*os.File)
	return &console{out: out, terminal: isFile && term.IsTerminal(int(file.Fd())), due: time.Now().Add(progressDelay)}
}

// progress replaces the line of progress. It may be called as often as is handy.
func (c *console) progress(format string, args ...any) {
	if !c.terminal || time.Now().Before(c.due) {
		return
	}
	line := fmt.Sprintf(format, args...)
	fmt.Fprintf(c.out, "\r%-*s", c.shown, line)
	c.shown, c.due = max(c.shown, len(line)), time.Now().Add(progressInterval)
}

func (c *console) endProgress() {
	if c.shown > 0 {
		fmt.Fprintf(c.out, "\r%*s\r", c.shown, "")
		c.shown = 0
	}
}

func (c *console) warn(format string, args ...any) {
	c.say("warning: " + fmt.Sprintf(format, args...))
}

// fail keeps to one line, whatever the error holds.
func (c *console) fail(err error) {
	c.say(lineBreak.ReplaceAllString(strings.TrimSpace(err.Error()), " "))
}

func (c *console) say(message string) {
	c.endProgress()
	fmt.Fprintln(c.out, "podfit:", report.Printable(secretURL.ReplaceAllString(message, "$1$2")))
}

// someOf keeps a list of names short enough to read.
func someOf(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
