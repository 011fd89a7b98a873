package report

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"temper.example/temper/internal/testenv"
	"temper.example/temper/internal/testrun"
)

// inspector loads the page in a frame, presses its buttons, and posts what it finds.
const inspector = `<!DOCTYPE html><iframe src="/report" width="1100" height="800"></iframe><script>
onload = async () => {
  const found = { Figures: [], Saved: [] }, frame = frames[0], page = frame.document;
  try {
    frame.download = (blob, name) => blob.size > 1000 && found.Saved.push(name + " " + blob.type);
    for (const button of page.querySelectorAll("#corner button")) await button.onclick();
    for (const svg of page.querySelectorAll("svg")) {
      if (svg.getBoundingClientRect().width > 300 && svg.querySelectorAll("path").length > 5) found.Figures.push(svg.closest("section").id);
    }
    found.Title = page.title;
    found.Fetched = frame.performance.getEntriesByType("resource").length + page.querySelectorAll("img, [src]").length;
    found.Overflows = page.documentElement.scrollWidth > page.documentElement.clientWidth;
    found.Texts = ["#verdict", "#estimates", "#sampler", "#config"].map(id => page.querySelector(id).textContent);
    found.Label = page.querySelector("#marginals").textContent;
  } catch (error) {
    found.Title = String(error);
  }
  fetch("/found", { method: "POST", body: JSON.stringify(found) });
};
</script>`

func TestInChromium(t *testing.T) {
	browser := testenv.Program(t, "chromium")
	page := pageOf(t, withEnergy(t, open(t, complete(4, 300, testrun.Normal("x", 2)))))
	posted := make(chan []byte, 1)
	var loads atomic.Int32
	routes := http.NewServeMux()
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, inspector) })
	routes.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	routes.HandleFunc("/x", func(http.ResponseWriter, *http.Request) { loads.Add(1) })
	routes.HandleFunc("/found", func(_ http.ResponseWriter, r *http.Request) { body, _ := io.ReadAll(r.Body); posted <- body })
	server := httptest.NewServer(routes)
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), server.URL,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	command := exec.CommandContext(ctx, browser, args...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	defer func() { stop(); _ = command.Wait() }()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	var found struct {
		Title, Label          string
		Figures, Saved, Texts []string
		Fetched               int
		Overflows             bool
	}
	select {
	case body := <-posted:
		if err := json.Unmarshal(body, &found); err != nil {
			t.Fatal(err)
		}
	case <-ctx.Done():
		t.Fatal("the browser did not answer")
	}
	if found.Title != "test: temper report" || found.Fetched+int(loads.Load()) > 0 || found.Overflows || !slices.Equal(found.Figures, Figures()) ||
		!slices.Equal(found.Saved, []string{"corner.svg image/svg+xml", "corner.png image/png"}) || !strings.Contains(found.Label, shorten(markup)) {
		t.Errorf("%+v", found)
	}
	for _, text := range found.Texts {
		if !strings.Contains(text, markup) {
			t.Errorf("the markup is not text in %q", text)
		}
	}
}
