// Package report presents the commands' results as tables, JSON, CSV, YAML and HTML.
// In each of them a name stays text, whatever characters it holds.
//
// A file is named for the command that it serves. To follow recommend, the largest, read
// recommend.go (the rows), recommend_sizing.go (what the sizer makes of each), recommend_total.go
// and recommend_rank.go; then there is a file for each format. requestlog.go and usagelog.go
// keep what it needs of the samples. All commands share grid.go, page.go, chart.go,
// resource.go, number.go and text.go.
package report
