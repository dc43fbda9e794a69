//go:build compat

package console

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

// browser is one tab of a headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// openBrowser fails the test at its end if a page threw, or broke its Content-Security-Policy.
func openBrowser(t *testing.T, address string) browser {
	program, err := exec.LookPath("chromium")
	harness.Must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.StartTimeout(proc.Patience), chromedp.WSURLReadTimeout(proc.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("the browser says: %v", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-done
	})
	b := browser{t, ctx}
	b.do(chromedp.Navigate("http://" + address))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithCancel(b.ctx)
	defer cancel()
	context.AfterFunc(harness.Context(b.t), cancel)
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on this page:\n%s", err, b.run("document.body.innerText"))
	}
}

func (b browser) run(script string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	harness.Must(b.t, err)
	return result
}

// click does not go by coordinates, since a refresh can move what is below it.
func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
	b.run("document.querySelector(`" + selector + "`).click()")
}

func (b browser) set(name, value string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS("[name='"+name+"']"), value))
}

// see waits for the page to show each text, and checks that none of it became an element.
func (b browser) see(texts ...string) {
	b.t.Helper()
	page, seen := "", false
	defer func() {
		if !seen {
			b.t.Logf("the page shows:\n%s", page)
		}
	}()
	for _, text := range texts {
		harness.Eventually(b.t, "the page shows "+text, func() bool {
			page = b.run("document.body.innerText")
			return strings.Contains(page, text)
		})
	}
	seen = true
	if count := b.run("document.querySelectorAll('main img, main script').length"); count != "0" {
		b.t.Fatalf("%s elements were made of text", count)
	}
}

// seeFigure waits for the figure under label to be exactly value.
func (b browser) seeFigure(label, value string) {
	b.t.Helper()
	b.see("\n" + label + "\n\n" + value + "\n")
}
