// Package table lays out rows of cells, of which the first has the titles.
package table

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Layout is [Text] or [Markdown].
type Layout func(rows [][]string) string

// Text aligns the columns for a terminal.
func Text(rows [][]string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	aligned.Flush()
	return text.String()
}

// Markdown is for the manual.
func Markdown(rows [][]string) string {
	var text strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "%s|\n", strings.Repeat("|---", len(row)))
		}
	}
	return text.String()
}
