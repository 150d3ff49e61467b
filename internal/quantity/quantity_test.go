package quantity_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/quantity"
)

func TestWhatWouldStallTheParserIsRefusedAndNoticed(t *testing.T) {
	for _, text := range []string{"1e-999999999", "1E+999", ".5e0000999", "e-999", strings.Repeat("9", 99), "0." + strings.Repeat("0", 99) + "1Gi"} {
		assert.Zero(t, quantity.Value(text), text)
		assert.True(t, quantity.MayStall([]byte(text)), text)
		assert.True(t, quantity.MayStall([]byte(`{"cpu":"`+text+`"}`)), text)
	}
}

func TestOrdinaryQuantitiesPass(t *testing.T) {
	for text, want := range map[string]float64{"250m": 0.25, "1.5Gi": 1.5 * (1 << 30), "12e6": 12e6, "1E": 1e18} {
		assert.Equal(t, want, quantity.Value(" "+text))
		assert.False(t, quantity.MayStall([]byte(text)), text)
	}
}
