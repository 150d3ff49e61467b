package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
)

// onlyFlags says what was probably meant, where cobra would speak of an unknown command.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%q needs a flag before it, such as --trace; see %s --help", args[0], cmd.CommandPath())
	}
	return nil
}

// fileFlag is a path or a URL that may be given once, so that none is dropped unnoticed.
type fileFlag string

func (f *fileFlag) Set(path string) error {
	switch {
	case path == "":
		return errors.New("it is empty")
	case *f != "":
		return errors.New("the flag may be given only once")
	}
	*f = fileFlag(path)
	return nil
}

func (f *fileFlag) String() string { return string(*f) }

func (*fileFlag) Type() string { return "file" }

// labelsFlag is label keys, repeated or joined by commas.
type labelsFlag []string

func (f *labelsFlag) Set(text string) error {
	for key := range strings.SplitSeq(text, ",") {
		if key = strings.TrimSpace(key); len(validation.IsQualifiedName(key)) > 0 {
			return fmt.Errorf("%q is not a label's key, such as example.com/pool", key)
		}
		if !slices.Contains(*f, key) {
			*f = append(*f, key)
		}
	}
	return nil
}

func (f *labelsFlag) String() string { return strings.Join(*f, ",") }

func (*labelsFlag) Type() string { return "label" }

// countFlag is a whole number above zero.
type countFlag int

func (f *countFlag) Set(text string) error {
	parsed, err := strconv.Atoi(text)
	if err != nil || parsed <= 0 {
		return errors.New("want a whole number above zero")
	}
	*f = countFlag(parsed)
	return nil
}

func (*countFlag) String() string { return "" }

func (*countFlag) Type() string { return "count" }

// priceFlag is a price for an hour.
type priceFlag float64

func (f *priceFlag) Set(text string) error {
	parsed, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	if err != nil || !(parsed >= 0 && parsed <= 1e6) {
		return errors.New("want the price of an hour, such as 0.03")
	}
	*f = priceFlag(parsed)
	return nil
}

func (f *priceFlag) String() string { return strconv.FormatFloat(float64(*f), 'f', -1, 64) }

func (*priceFlag) Type() string { return "price" }

// durationFlag is a time above zero, written as in Prometheus.
type durationFlag time.Duration

func (f *durationFlag) Set(text string) error {
	parsed, err := model.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("want whole numbers above zero with a unit, such as 36h, 1d12h or 4w")
	}
	*f = durationFlag(parsed)
	return nil
}

func (f *durationFlag) String() string { return model.Duration(*f).String() }

func (*durationFlag) Type() string { return "duration" }

// timeFlag is a time, in UTC unless it states an offset.
type timeFlag time.Time

func (f *timeFlag) Set(text string) error {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil && len(text) == len("1767571200") {
		*f = timeFlag(time.Unix(int64(seconds), 0))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*f = timeFlag(at)
			return nil
		}
	}
	return errors.New("want a time such as 2026-01-05, 2026-01-05T09:00:00Z or 1767603600")
}

func (*timeFlag) String() string { return "" }

func (*timeFlag) Type() string { return "time" }
