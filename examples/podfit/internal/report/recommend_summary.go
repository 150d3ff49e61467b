package report

import (
	"fmt"
	"math"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// figure is a headline number.
type figure struct {
	Name, Value, Detail string
}

func (r *Recommendations) figures() (figures []figure) {
	t, prices := &r.total, r.options.Prices
	if t.known() {
		basis := fmt.Sprintf("at $%s a core-hour and $%s a GiB-hour", plainNumber(prices.CPU), plainNumber(prices.Memory))
		if prices == DefaultPrices() {
			basis += ", the default prices"
		}
		figures = append(figures, figure{"Saving a month", money(t.saving(prices)), basis})
	}
	if t.waiting(prices) > 0 {
		figures = append(figures, figure{"Of that, still to come", money(t.waiting(prices)), "it waits for more history of " + count(t.young, "young container")})
	}
	if t.known() || t.urgent > 0 {
		figures = append(figures, figure{"Need a person", fmt.Sprintf("%d of %d", t.urgent, t.containers), "containers that are under-provisioned, or have a warning"})
	}
	for res := range resourceCount {
		if t.resources[res].known {
			figures = append(figures, t.resources[res].figure(res, r.options.CurrentName))
		}
	}
	return figures
}

// figure says what a change to the charts alone would reach, where that differs and the requests are those of real charts.
func (t reserved) figure(res resource, now string) figure {
	amount := func(value float64) string { return res.amount(value, max(t.before, t.oneValue, t.after)) }
	detail := now + " → recommended"
	if t.before > 0 {
		detail += fmt.Sprintf(", %+.0f%%", 100*(t.after/t.before-1))
	}
	if amount(t.oneValue) != amount(t.after) && now == currentName {
		detail += "; " + amount(t.oneValue) + " with one value a workload, without a controller"
	}
	return figure{"Total " + res.String() + " reserved", amount(t.before) + " → " + amount(t.after), detail}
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
