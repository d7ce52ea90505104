// Package report draws finished results: one self-contained page for a folder,
// its figures as PNG and PDF, an XDMF description for ParaView, and a slice
// through the output of classify. It reads only the result's files, so a report
// can be drawn again at any time and on another machine.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"weft/internal/info"
	"weft/internal/survey"
)

// The names in a result's folder.
const (
	summaryFile = "summary.json"
	resultFile  = "result.h5"
	pageFile    = "report.html"
	figuresDir  = "figures"
)

// Results lists the results that a user means by dir: the folder itself or, for
// the output folder of a survey, the subfolder of each command that has finished.
func Results(dir string) []string {
	finished := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, summaryFile))
		return err == nil
	}
	if finished(dir) {
		return []string{dir}
	}
	var found []string
	entries, _ := os.ReadDir(dir) // Write reports a folder that cannot be read
	for _, entry := range entries {
		if job := filepath.Join(dir, entry.Name()); finished(job) {
			found = append(found, job)
		}
	}
	if len(found) == 0 {
		return []string{dir}
	}
	return found
}

// Write draws the report of the finished run or survey job in dir, and returns
// the path of its page.
func Write(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, summaryFile))
	if errors.Is(err, syscall.ENOTDIR) {
		return "", fmt.Errorf("%s is a file: name the output folder", dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s holds no finished result: it has no %s", dir, summaryFile)
	} else if err != nil {
		return "", err
	}
	var head struct {
		FormatVersion int    `json:"format_version"`
		Command       string `json:"command"` // only a survey job has one
	}
	if err := decodeSummary(dir, text, &head); err != nil {
		return "", err
	}
	write, newest := writeWeb, info.FormatVersion
	if head.Command != "" {
		write, newest = writeSurvey, survey.FormatVersion
	}
	if head.FormatVersion > newest {
		return "", fmt.Errorf("%s has format version %d, and this Weft reads up to %d: use a newer Weft",
			filepath.Join(dir, summaryFile), head.FormatVersion, newest)
	}
	return filepath.Join(dir, pageFile), write(dir, text)
}

func decodeSummary[T any](dir string, text []byte, into *T) error {
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is not a summary of Weft's: %w", filepath.Join(dir, summaryFile), err)
	}
	return nil
}

// A page is what the template shows, from the top down.
type page struct {
	Title, Subtitle string
	Warning         string   // what the reader must know before the answer
	Answer          []string // its sentences
	Opening         []table
	Notes           []string
	Slider          *slider
	Figures         []picture
	Tables          []table
	Settings        string
}

// A table's first column holds the names of its rows.
type table struct {
	Title, Note string
	Prose       bool // cells hold words, not numbers
	Header      []string
	Rows        [][]string
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// A picture is a rendered figure.
type picture struct {
	Name, Title, Caption string
	PNG                  template.URL
	Width, Height        float64 // in points
	Moving               *moving // set if the slider changes it
}

func dataURL(png []byte) template.URL {
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png)) //nolint:gosec // base64 holds no markup
}

// parallel runs do for 0 ≤ i < n, on a few cores: each call holds a large image.
func parallel(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// saveFigures writes each figure into the folder's figures/, and returns them for the page.
func saveFigures(dir string, figures []figure) ([]picture, error) {
	dir = filepath.Join(dir, figuresDir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	pictures := make([]picture, len(figures))
	return pictures, parallel(len(figures), func(i int) (err error) {
		pictures[i], err = figures[i].save(dir)
		return err
	})
}

func (f *figure) save(dir string) (picture, error) {
	png, err := f.png()
	if err != nil {
		return picture{}, err
	}
	pdf, err := f.pdf()
	if err != nil {
		return picture{}, err
	}
	stem := filepath.Join(dir, f.name)
	if err := cmp.Or(save(stem+".png", png), save(stem+".pdf", pdf)); err != nil {
		return picture{}, err
	}
	if f.moving {
		png, err = f.raster(true)
	}
	width, height := f.size()
	return picture{Name: f.name, Title: f.title, Caption: f.caption, PNG: dataURL(png), Width: width.Points(), Height: height.Points()}, err
}

// save writes a file whole or not at all.
func save(path string, content []byte) error {
	if err := renameio.WriteFile(path, content, 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

//go:embed page.html
var pageTemplate string

func (p *page) save(dir string) error {
	layout, err := template.New(pageFile).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := layout.Execute(&out, p); err != nil {
		return err
	}
	return save(filepath.Join(dir, pageFile), out.Bytes())
}
