// Compare measures podfit side by side with the Vertical Pod Autoscaler (VPA),
// which it imports as a Go module.
//
//	go -C examples/compare run . ablate
//	go -C examples/compare run . accuracy
//	go -C examples/compare run . cluster
//	go -C examples/compare run . evictions
//	go -C examples/compare run . scenarios
//	go -C examples/compare run . speed
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

func main() {
	if err := newCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "compare",
		Short:             "Measure podfit side by side with the Vertical Pod Autoscaler",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(newAblateCommand(), newAccuracyCommand(), newClusterCommand(), newScenariosCommand(), newEvictionsCommand(), newSpeedCommand())
	return root
}

// format is the value of --output.
type format string

func outputFlag(cmd *cobra.Command) *format {
	output := format("table")
	cmd.Flags().VarP(&output, "output", "o", "table or json")
	return &output
}

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if value != "table" && value != "json" {
		return fmt.Errorf("%q is neither table nor json", value)
	}
	*f = format(value)
	return nil
}

// report is a result that prints as a table, or marshals as JSON.
type report interface {
	WriteTable(w io.Writer) error
}

func (f *format) write(w io.Writer, r report) error {
	if *f == "table" {
		return r.WriteTable(w)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
