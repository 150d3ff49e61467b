package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// isHidden reports whether a character would act on a terminal, or not show.
func isHidden(r rune) bool { return !unicode.IsGraphic(r) }

// Printable spells out the hidden characters, such as an escape or a line break.
func Printable(text string) string {
	if !strings.ContainsFunc(text, isHidden) && utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isHidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// formula finds where a spreadsheet would begin one: at the start of a cell, or
// after a semicolon where that is the local separator.
var formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@])`)

func textCell(text string) string { return formula.ReplaceAllString(Printable(text), "$1'$2") }

// writeJSON escapes every hidden character. The encoder leaves those above ASCII's controls as they are.
func writeJSON[T any](w io.Writer, value T) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	var out bytes.Buffer
	for _, r := range string(encoded) + "\n" {
		if r == '\n' || !isHidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = out.WriteTo(w)
	return err
}

// joinWords leaves out those that are empty.
func joinWords(separator string, words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w == "" }), separator)
}
