package nodetypes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/podfit/podfit/internal/quantity"
)

// row reads the cells of one line, and keeps the first fault.
type row struct {
	header, cells []string
	decimalComma  bool
	err           error
}

// text is empty for a column that the table lacks.
func (r *row) text(column string) string {
	if i := slices.Index(r.header, column); i >= 0 {
		return strings.TrimSpace(r.cells[i])
	}
	return ""
}

// number is zero for an empty cell.
func (r *row) number(column string) float64 {
	cell := r.text(column)
	text := strings.TrimPrefix(strings.TrimSuffix(strings.ReplaceAll(cell, " ", ""), "B"), "$")
	if r.decimalComma {
		text = strings.Replace(text, ",", ".", 1)
	}
	if cell != "" && (!quantity.Valid(text) || strings.HasPrefix(text, "-")) {
		r.err = cmp.Or(r.err, fmt.Errorf("%s is %.40q, want a number from zero up without separators of thousands, or a quantity such as 16Gi", column, cell))
	}
	// A quantity's own conversion is approximate.
	if plain, err := strconv.ParseFloat(text, 64); err == nil {
		return plain
	}
	return quantity.Value(text)
}
