//go:build system

package report

import (
	"bytes"
	"context"
	"image/color"
	"image/png"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"weft/internal/survey"
)

// browse draws a folder's report and opens it in Chromium. The test fails if the
// page ever writes to the console, throws, or asks for anything but itself.
func browse(t *testing.T, dir string) context.Context {
	t.Helper()
	path, err := Write(dir)
	must(t, err)
	url := "file://" + path
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)

	var lock sync.Mutex
	var seen []string
	must(t, chromedp.Listen(ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") {
				seen = append(seen, e.Request.URL)
			}
		case *log.EventEntryAdded:
			seen = append(seen, "log: "+e.Entry.Text)
		case *runtime.EventExceptionThrown:
			seen = append(seen, "exception: "+e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled:
			seen = append(seen, "a call of the console")
		}
	}))
	t.Cleanup(func() {
		lock.Lock()
		defer lock.Unlock()
		if len(seen) != 1 || seen[0] != url {
			t.Errorf("want one request, for the page; got %q", seen)
		}
	})
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 900), chromedp.Navigate(url)))
	return ctx
}

func evaluate[T any](ctx context.Context, t *testing.T, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(t, err)
	return value
}

func checkNamesStayText(ctx context.Context, t *testing.T, names ...string) {
	t.Helper()
	text := evaluate[string](ctx, t, `document.querySelector("main").textContent`)
	for _, name := range names {
		if !strings.Contains(text, name) {
			t.Errorf("the page does not show %q", name)
		}
	}
	if evaluate[bool](ctx, t, `"hit" in window`) {
		t.Error("a name was run as script")
	}
}

// shown is the colour on the screen in the bottom left quarter of the last panel of true types.
func shown(ctx context.Context, t *testing.T) color.Color {
	t.Helper()
	at := evaluate[[2]int](ctx, t, `(async () => {
		const border = document.querySelector("#truth rect:last-of-type");
		border.scrollIntoView({block: "center"});
		await document.getElementById("truth-strip").decode();
		await new Promise(requestAnimationFrame);
		const r = border.getBoundingClientRect();
		return [Math.round(r.left + 0.3 * r.width), Math.round(r.bottom - 0.3 * r.height)];
	})()`)
	screen, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	must(t, err)
	img, err := png.Decode(bytes.NewReader(screen))
	must(t, err)
	return color.RGBAModel.Convert(img.At(at[0], at[1]))
}

func TestSystemWebReportInChromium(t *testing.T) {
	ctx := browse(t, syntheticWeb(t, markupName, shellName))
	checkNamesStayText(ctx, t, markupName, shellName, scriptName)
	for _, step := range []struct {
		keys, where string
		webType     int
		inSurvey    bool
	}{
		{"", "y = 0.0 Mpc/h", 0, true},
		{strings.Repeat(kb.ArrowRight, 3), "y = 30.0 Mpc/h", 3, false},
		{kb.Home, "y = −50.0 Mpc/h", 0, false},
	} {
		must(t, chromedp.Do(ctx, chromedp.Focus(chromedp.CSS("#slice")), chromedp.KeyEvent(step.keys)))
		if got := evaluate[string](ctx, t, `document.getElementById("where").textContent`); got != step.where {
			t.Errorf("the slider is at %s, want %s", got, step.where)
		}
		if got := shown(ctx, t); got != typeScale.palette[step.webType] {
			t.Errorf("%s: the screen has %v, want the colour of a %s", step.where, got, typeNames[step.webType])
		}
		if got := evaluate[bool](ctx, t, `document.getElementById("outline").getTotalLength() > 0`); got != step.inSurvey {
			t.Errorf("%s: outline drawn: %v", step.where, got)
		}
	}
}

func TestSystemSurveyReportsInChromium(t *testing.T) {
	for _, s := range []*survey.Summary{syntheticOptimum(), syntheticScan()} {
		t.Run(s.Command, func(t *testing.T) {
			ctx := browse(t, surveyFolder(t, s))
			checkNamesStayText(ctx, t, shellName, scriptName)
			if s.Scan != nil {
				checkNamesStayText(ctx, t, markupName)
			}
			if n := evaluate[int](ctx, t, `[...document.images].filter(image => image.naturalWidth > 0).length`); n < 4 {
				t.Errorf("%d figures are shown", n)
			}
		})
	}
}

// Another program's rendering of each PDF must look like the PNG.
func TestSystemPDFMatchesPNG(t *testing.T) {
	dir := syntheticWeb(t, "tweb", "diva")
	_, err := Write(dir)
	must(t, err)
	for _, name := range []string{"posterior", "kl", "utilities"} {
		stem := filepath.Join(dir, figuresDir, name)
		if out, err := exec.CommandContext(t.Context(), "pdftoppm", "-r", strconv.Itoa(dpi), "-png", "-singlefile", stem+".pdf", stem+"-pdf").CombinedOutput(); err != nil || len(out) > 0 {
			t.Fatalf("pdftoppm: %v %s", err, out)
		}
		want, got := readPNG(t, stem+".png"), readPNG(t, stem+"-pdf.png")
		var difference, pixels int64
		for y := range want.Bounds().Dy() - 1 {
			for x := range want.Bounds().Dx() - 1 {
				_, a, _, _ := want.At(x, y).RGBA()
				_, b, _, _ := got.At(x, y).RGBA()
				difference, pixels = difference+int64(max(a, b)-min(a, b)), pixels+1
			}
		}
		if mean := float64(difference) / float64(pixels) / 0xffff; mean > 0.02 {
			t.Errorf("%s: the mean difference in green is %.3f", name, mean)
		}
	}
}
