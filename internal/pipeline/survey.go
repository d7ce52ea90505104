package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"weft/internal/config"
	"weft/internal/job"
	"weft/internal/slab"
	"weft/internal/survey"
)

const surveyKind = "survey"

// Survey is the job of "weft survey bayes" or "weft survey scan". Its items are
// true models or surveys, a task is a batch of them, and a task's record is
// their results in JSON, which keeps every bit of a number.
type Survey struct {
	surveySpec
	plan    job.Plan
	model   *survey.Model
	outlook *survey.Outlook // of bayes
	scanner *survey.Scanner // of scan

	items, batch int
}

type surveySpec struct {
	Kind     string         `json:"kind"`
	Command  string         `json:"command"`
	Settings *config.Survey `json:"settings"`
}

// NewSurvey checks the settings and plans the command "bayes" or "scan".
func NewSurvey(command string, settings *config.Survey) (*Survey, error) {
	s := &Survey{surveySpec: surveySpec{surveyKind, command, settings}}
	var err error
	if s.model, err = survey.New(settings); err != nil {
		return nil, err
	}
	noun, methods := "points", s.model.Methods()
	if command == "scan" {
		if s.scanner, err = s.model.Scanner(); err != nil {
			return nil, err
		}
		noun, s.items, s.batch = "surveys", s.scanner.Size, 1
	} else {
		if s.outlook, err = s.model.Observe(s.model.Design()); err != nil {
			return nil, err
		}
		if err := s.outlook.Check(); err != nil {
			return nil, err
		}
		s.items, s.batch, methods.Area = s.model.Points(), 8, methods.LnB
	}
	// A task should outlast its messages, and the ledger stay small.
	if methods.LnB == survey.SavageDickey && methods.Area == survey.SavageDickey {
		s.batch *= 16
	}
	s.batch = max(s.batch, s.items/2000)

	s.plan = job.Plan{
		Dir: filepath.Join(string(settings.Output), command), Noun: "batches of " + noun,
		MaxTeam: 1, Checkpoint: time.Duration(settings.Checkpoint), ResultBytes: 2000 * int64(s.items),
		Outputs: []string{surveySummaryFile, surveyResultFile, command + ".csv"},
	}
	if s.batch == 1 {
		s.plan.Noun = noun
	}
	for first := 0; first < s.items; first += s.batch {
		id := fmt.Sprintf("%s %d to %d", noun, first+1, min(first+s.batch, s.items))
		if s.batch == 1 {
			id = s.scanner.Name(first)
		}
		s.plan.Tasks = append(s.plan.Tasks, job.Task{ID: id})
	}
	s.fingerprint()
	s.plan.Spec, err = json.Marshal(s.surveySpec)
	return s, err
}

// fingerprint lists the settings and files that the tasks depend on. A file
// counts by its contents, so that a folder may be moved with its inputs.
func (s *Survey) fingerprint() {
	files := map[string]string{"low.table": string(s.Settings.Low.Table), "high.table": string(s.Settings.High.Table)}
	for i, bao := range s.Settings.Earlier.BAO {
		name := fmt.Sprintf("earlier.bao[%d].", i+1)
		files[name+"mean"], files[name+"covariance"] = string(bao.Mean), string(bao.Covariance)
	}
	maps.DeleteFunc(files, func(_, path string) bool { return path == "" })
	identity := config.Identity(s.Settings)
	maps.DeleteFunc(identity, func(name, _ string) bool {
		if strings.HasPrefix(name, "scan[") && s.batch == 1 {
			return true // each task names its survey, so the scan can grow
		}
		return files[name] != "" || strings.HasPrefix(name, "optimize.") ||
			s.scanner == nil && (strings.HasPrefix(name, "scan[") || name == "bayes.area_method")
	})
	s.plan.Files, s.plan.Settings = files, identity
}

func openSurvey(text []byte) (job.Job, error) {
	var spec surveySpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, fmt.Errorf("reading the job: %w", err)
	}
	return NewSurvey(spec.Command, spec.Settings)
}

// Plan describes the work.
func (s *Survey) Plan() *job.Plan { return &s.plan }

// Memory allows for the tables of every true model, and for nested sampling's dead points.
func (s *Survey) Memory(_, threads int) int64 {
	return int64(s.model.Points())*(24<<10) + int64(threads)*(32<<20)
}

// Start prepares a rank to run tasks.
func (s *Survey) Start(w *slab.Worker, _ job.Counts) (job.Runner, error) {
	return surveyRunner{s, w}, nil
}

type surveyRunner struct {
	*Survey
	worker *slab.Worker
}

func (r surveyRunner) Close() {}

func (r surveyRunner) Run(ctx context.Context, task int, progress func(float64)) ([]byte, error) {
	first := task * r.batch
	n := min(r.batch, r.items-first)
	if r.scanner == nil {
		return runBatch(r.worker, n, progress, func(i int, _ func()) (survey.Factor, error) {
			return r.outlook.Point(ctx, first+i, r.Settings.Bayes.Method)
		})
	}
	return runBatch(r.worker, n, progress, func(i int, alive func()) (survey.ScanRow, error) {
		return r.scanner.Row(ctx, first+i, max(1, r.worker.Threads/n), alive)
	})
}

// runBatch computes n items on the worker's threads. An item calls alive to show that it is not hung.
func runBatch[T survey.Factor | survey.ScanRow](w *slab.Worker, n int, progress func(float64), item func(i int, alive func()) (T, error)) ([]byte, error) {
	results, errs := make([]T, n), make([]error, n)
	var done atomic.Int64
	alive := func() { progress(float64(done.Load()) / float64(n)) }
	w.Parallel(n, func(_, i int) {
		results[i], errs[i] = item(i, alive)
		done.Add(1)
		alive()
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return json.Marshal(results)
}

// Reduce is never called: the result is made from the records alone.
func (s *Survey) Reduce(context.Context, job.Totals, int, int, int, func(job.Block) error) error {
	return nil
}

// NewResult starts the result in the coordinator.
func (s *Survey) NewResult(totals job.Totals) (job.Result, error) {
	return surveyResult{s, totals}, nil
}

type surveyResult struct {
	*Survey
	totals job.Totals
}

func (r surveyResult) Write(job.Block) error { return nil }
func (r surveyResult) Discard()              {}

func (r surveyResult) Finish() error {
	summary, err := r.summarise(context.Background(), runtime.GOMAXPROCS(0))
	if err != nil {
		return err
	}
	return WriteSurvey(r.plan.Dir, summary, nil)
}

func (r surveyResult) summarise(ctx context.Context, threads int) (*survey.Summary, error) {
	if r.scanner == nil {
		points, err := gatherRecords[survey.Factor](r)
		if err != nil {
			return nil, err
		}
		return r.outlook.Bayes(ctx, points, threads)
	}
	rows, err := gatherRecords[survey.ScanRow](r)
	if err != nil {
		return nil, err
	}
	return r.scanner.Summary(ctx, rows, threads)
}

func gatherRecords[T survey.Factor | survey.ScanRow](r surveyResult) ([]T, error) {
	all := make([]T, 0, r.items)
	for task := range r.plan.Tasks {
		var batch []T
		if err := json.Unmarshal(r.totals.Record(task), &batch); err != nil {
			return nil, fmt.Errorf("the record of %s: %w", r.plan.Tasks[task].ID, err)
		}
		all = append(all, batch...)
	}
	return all, nil
}
