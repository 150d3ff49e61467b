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
		figures = append(figures, figure{"Need a person", fmt.Sprintf("%d of %s", t.urgent, count(t.containers, "container")), "under-provisioned, or with a warning"})
	}
	for res := range resourceCount {
		if t.resources[res].known {
			figures = append(figures, t.resources[res].figures(res, r.options.CurrentName)...)
		}
	}
	return figures
}

// figures parts the change into what a chart can do and what takes more, where those
// differ and the requests are those of real charts.
func (t reserved) figures(res resource, now string) []figure {
	amount := func(value float64) string { return res.amount(value, max(t.before, t.oneValue, t.after)) }
	change := func(name, how string, from, to float64) figure {
		if from > 0 {
			how += fmt.Sprintf(", %+.0f%%", 100*(to/from-1))
		}
		return figure{name, amount(from) + " → " + amount(to), how}
	}
	name := "Total " + res.String() + " reserved"
	if amount(t.oneValue) == amount(t.after) || now != currentName {
		return []figure{change(name, now+" → recommended", t.before, t.after)}
	}
	return []figure{
		change(name, now+" → recommended, in two steps", t.before, t.after),
		change("Step 1, one value a workload", "needs only a change to each chart", t.before, t.oneValue),
		change("Step 2, sizes by class, pod or hour", "needs a controller that sizes each pod", t.oneValue, t.after),
	}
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
