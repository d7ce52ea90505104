package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"weft/coordinator"
)

// A display shows a run's progress: as a bar on a terminal, else as log lines.
type display struct {
	log *slog.Logger

	bars   *mpb.Progress // nil without a terminal
	bar    *mpb.Bar
	latest atomic.Pointer[coordinator.Status]
	logged time.Time
}

const (
	barSteps    = 10000
	logInterval = 30 * time.Second
)

func newDisplay(out io.Writer) *display {
	d := &display{log: slog.New(slog.NewTextHandler(out, nil)), logged: time.Now()}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		d.bars = mpb.New(mpb.WithOutput(out), mpb.WithWidth(30))
		d.log = slog.New(plainLines{d.log.Handler(), d.bars})
	}
	return d
}

// plainLines prints a record for a person: the message, then its values.
type plainLines struct {
	slog.Handler
	out io.Writer
}

func (h plainLines) Handle(_ context.Context, r slog.Record) error {
	line, separator := r.Message, ": "
	r.Attrs(func(a slog.Attr) bool {
		line, separator = fmt.Sprint(line, separator, a.Key, " ", a.Value), ", "
		return true
	})
	_, err := fmt.Fprintln(h.out, line)
	return err
}

func (d *display) update(s *coordinator.Status) {
	d.latest.Store(s)
	if d.bars == nil {
		if time.Since(d.logged) >= logInterval {
			d.logged = time.Now()
			d.log.Info(string(s.State), "done", s.Done, "saved", s.Saved, "total", s.Total, "ranks", len(s.Ranks), "time_left", timeLeft(s))
		}
		return
	}
	if d.bar == nil {
		d.bar = d.bars.AddBar(barSteps+1, // it stays incomplete, and so on show, while the result is made
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
				s := d.latest.Load()
				return fmt.Sprintf("%d/%d %s", s.Done, s.Total, s.Noun)
			})),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				s := d.latest.Load()
				if s.State == coordinator.Running && s.SecondsLeft != nil {
					return timeLeft(s) + " left"
				}
				return string(s.State)
			})))
	}
	d.bar.SetCurrent(int64(barSteps * s.Progress / float64(max(1, s.Total))))
}

func (d *display) close() {
	if d.bar != nil {
		d.bar.Abort(false)
	}
	if d.bars != nil {
		d.bars.Wait()
	}
}

func timeLeft(s *coordinator.Status) string {
	if s.SecondsLeft == nil {
		return "unknown"
	}
	return seconds(*s.SecondsLeft)
}

// seconds formats a time, to a tenth of a second if it is short.
func seconds(s float64) string {
	d := time.Duration(min(s, 1e9) * float64(time.Second))
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", s)
	}
	return d.Round(time.Second).String()
}
