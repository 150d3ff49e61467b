package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func plainNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func span(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.0fd", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fmin", d.Minutes())
}

// days is span, but in days from the first.
func days(d time.Duration) string {
	if d < 24*time.Hour {
		return span(d)
	}
	return plainNumber(math.Round(d.Hours()/2.4)/10) + "d"
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// money gives USD, with cents under a hundred.
func money(usd float64) string {
	sign, format := "", "$%.2f"
	if usd <= -0.005 {
		sign = "-"
	}
	if math.Abs(usd) >= 100 {
		format = "$%.0f"
	}
	return sign + message.NewPrinter(language.English).Sprintf(format, math.Abs(usd))
}
