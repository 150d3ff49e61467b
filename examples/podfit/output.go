package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// format is one way to write a result of type T.
type format[T any] struct {
	name  string
	write func(T, io.Writer) error
}

// outputFlag is --output. The first of its formats is the default.
type outputFlag[T any] struct {
	format[T]
	formats []format[T]
}

func addOutputFlag[T any](cmd *cobra.Command, formats ...format[T]) *outputFlag[T] {
	f := &outputFlag[T]{format: formats[0], formats: formats}
	cmd.Flags().VarP(f, "output", "o", "`FORMAT` of the result: "+f.choices())
	return f
}

func (f *outputFlag[T]) choices() string {
	var names []string
	for _, choice := range f.formats {
		names = append(names, choice.name)
	}
	return strings.Join(names, ", ")
}

func (f *outputFlag[T]) Set(name string) error {
	i := slices.IndexFunc(f.formats, func(choice format[T]) bool { return strings.EqualFold(choice.name, name) })
	if i < 0 {
		return errors.New("want one of " + f.choices())
	}
	f.format = f.formats[i]
	return nil
}

func (f *outputFlag[T]) String() string { return f.name }

func (*outputFlag[T]) Type() string { return "format" }
