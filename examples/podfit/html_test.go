package main

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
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

// browse opens a page in Chromium, and returns the document as Chromium has it once the scripts have run.
func browse(t *testing.T, page string, flags ...string) string {
	t.Helper()
	chromium := testenv.Program(t, "chromium", "Chromium")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--window-size=1200,1400", "--dump-dom", "file://" + tempFile(t, "page.html", page),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dumped, err := exec.CommandContext(ctx, chromium, append(args, flags...)...).Output()
	require.NoError(t, err)
	return string(dumped)
}

// bluePixels counts those that have the colour of the charts' lines.
func bluePixels(t *testing.T, screenshot string) (count int) {
	t.Helper()
	picture, err := png.Decode(strings.NewReader(contentOf(t, screenshot)))
	require.NoError(t, err)
	for y := range picture.Bounds().Dy() {
		// The right half has charts but no legend or link.
		for x := picture.Bounds().Dx() / 2; x < picture.Bounds().Dx(); x++ {
			if color.RGBAModel.Convert(picture.At(x, y)) == (color.RGBA{R: 0x1f, G: 0x63, B: 0xc6, A: 0xff}) {
				count++
			}
		}
	}
	return count
}

func TestPagesDrawTheirChartsAndKeepNamesAsText(t *testing.T) {
	trace := strings.NewReplacer(",logs,", ",<script>alert(1)</script>,", ",c32,", ",</text><img id=>,").Replace(fleet(60))
	for command, wanted := range map[string][]string{
		"recommend": {"&lt;/text&gt;&lt;img id=&gt;</text>", "follows node cores", "highest usage of any pod"},
		"replay":    {"peak usage", "Jan 7", "changes a day"},
	} {
		t.Run(command, func(t *testing.T) {
			page := succeed(t, trace, command, "--trace", "-", "-o", "html").stdout
			assert.NotRegexp(t, `src=|url\(|@import|href="[^#]`, page, "it must work offline")

			screenshot := filepath.Join(t.TempDir(), "page.png")
			document := browse(t, page, "--screenshot="+screenshot)
			assert.Equal(t, 4, strings.Count(document, "<svg"))
			assert.Greater(t, bluePixels(t, screenshot), 50)
			assert.NotRegexp(t, `<script>alert|<img`, document)
			for _, text := range append(wanted, "&lt;script&gt;alert(1)&lt;/script&gt;") {
				assert.Contains(t, document, text)
			}
		})
	}
}

// useTables clicks and types as a reader would, and puts what the table of containers then shows in the page's title.
const useTables = `{
const seen = [], table = [...document.querySelectorAll("table")].at(-1);
const look = () => {
  const shown = [...table.tBodies[0].rows].filter(row => row.offsetHeight > 0);
  seen.push(shown.length + " " + shown[0].cells[0].textContent);
};
const sortBy = title => { [...table.querySelectorAll("button")].find(b => b.textContent === title).click(); look(); };
look();
sortBy("Saving a month");
sortBy("Saving a month");
sortBy("Workload");
const pick = text => { [...document.querySelectorAll("td")].find(cell => cell.textContent === text).click(); look(); };
pick("team-1");
pick("CPU under-provisioned");
seen.push([...document.querySelectorAll("h3")].filter(title => title.offsetHeight > 0).map(title => title.textContent).join());
const input = document.querySelector("input");
input.value = "APP-0012";
input.dispatchEvent(new Event("input"));
look();
document.title = seen.join(", ");
}`

func TestThePageOfALargeFleetSortsAndFiltersAndDrawsLittle(t *testing.T) {
	for _, workloads := range []int{300, 3000} {
		var rows []string
		for i := range workloads {
			// The saving grows with the number, but the tenth is short of CPU.
			request := fmt.Sprint(200+20*i, "m")
			if i == 9 {
				request = "10m"
			}
			rows = append(rows, fmt.Sprintf("team-%d,Deployment,app-%04d,p,,0.1,200Mi,%s,1Gi", i%20, i, request))
		}
		page := recommendAs(t, "html", requestsHeader+hourly(0, 4, rows...)).stdout
		assert.Equal(t, 2*13, strings.Count(page, "<svg"))
		assert.Regexp(t, `(?s)Saving a month.*Warnings.*app-0009.*By namespace.*By container.*<svg`, page)

		hash := sha256.Sum256([]byte(useTables))
		document := browse(t, strings.NewReplacer(
			"script-src ", "script-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"' ", "</body>", "<script>"+useTables+"</script></body>",
		).Replace(page))
		_, title, _ := strings.Cut(document, "<title>")
		title, _, _ = strings.Cut(title, "</title>")
		assert.Equal(t, fmt.Sprintf("%[1]d team-9/Deployment/app-0009, %[1]d team-19/Deployment/app-%04[2]d, %[1]d team-9/Deployment/app-0009, "+
			"%[1]d team-0/Deployment/app-0000, %[3]d team-1/Deployment/app-0001, 1 team-9/Deployment/app-0009, team-9/Deployment/app-0009, "+
			"1 team-12/Deployment/app-0012", workloads, workloads-1, workloads/20), title)
	}
}
