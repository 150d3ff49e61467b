package main

import (
	"context"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

// browse opens a page in Chromium. It returns the document as Chromium parsed
// it, and how many pixels have the blue of the charts' lines.
func browse(t *testing.T, page string) (document string, bluePixels int) {
	t.Helper()
	chromium, screenshot := testenv.Program(t, "chromium", "Chromium"), filepath.Join(t.TempDir(), "page.png")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--window-size=1200,900", "--dump-dom", "--screenshot=" + screenshot,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dumped, err := exec.CommandContext(ctx, chromium, append(args, "file://"+tempFile(t, "page.html", page))...).Output()
	require.NoError(t, err)

	picture, err := png.Decode(strings.NewReader(contentOf(t, screenshot)))
	require.NoError(t, err)
	for y := range picture.Bounds().Dy() {
		// The right half has charts but no legend or link.
		for x := picture.Bounds().Dx() / 2; x < picture.Bounds().Dx(); x++ {
			if color.RGBAModel.Convert(picture.At(x, y)) == (color.RGBA{R: 0x1f, G: 0x63, B: 0xc6, A: 0xff}) {
				bluePixels++
			}
		}
	}
	return string(dumped), bluePixels
}

func TestPagesDrawTheirChartsAndKeepNamesAsText(t *testing.T) {
	trace := strings.NewReplacer(",logs,", ",<script>alert(1)</script>,", ",c32,", ",</text><img id=>,").Replace(fleet(60))
	for command, wanted := range map[string][]string{
		"recommend": {"&lt;/text&gt;&lt;img id=&gt;</text>", "follows node cores", "seen at one node size only"},
		"replay":    {"peak usage", "Jan 7", "changes a day"},
	} {
		t.Run(command, func(t *testing.T) {
			page := succeed(t, trace, command, "--trace", "-", "-o", "html").stdout
			assert.NotRegexp(t, `src=|url\(|@import|href="[^#]`, page, "it must work offline")

			document, bluePixels := browse(t, page)
			assert.Equal(t, 4, strings.Count(document, "<svg"))
			assert.Greater(t, bluePixels, 50)
			assert.NotRegexp(t, `<script|<img`, document)
			for _, text := range append(wanted, "&lt;script&gt;alert(1)&lt;/script&gt;") {
				assert.Contains(t, document, text)
			}
		})
	}
}
