package slurm

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode"
)

// A Job is a run as Slurm is asked for it: a coordinator, and ranks on every node.
type Job struct {
	Name        string
	Weft        string   // the program
	Dir         string   // the run folder; this and every other path is absolute
	Coordinator []string // weft's arguments that coordinate the run
	Rank        []string // flags for "weft rank"

	Nodes        int
	RanksPerNode int
	Threads      int           // of a rank; 0 takes whole nodes and shares them out
	Memory       int64         // bytes on a node; 0 is all of a whole node, and else the site's default
	Time         time.Duration // 0 is the partition's default
	Warning      time.Duration // before the time limit, to checkpoint; 0 chooses
	Partition    string
	Account      string
	Extra        []string // further arguments of sbatch
}

// ScriptPath is where Submit keeps the batch script.
func (j *Job) ScriptPath() string { return filepath.Join(j.Dir, "slurm", "job.sbatch") }

// LogPath is the file that collects the output of all the job's starts.
func (j *Job) LogPath() string { return filepath.Join(j.Dir, "slurm", "job.log") }

const (
	usualWarning = 10 * time.Minute
	maxWarning   = 65535 * time.Second // Slurm keeps it in 16 bits
)

// warning is the time that the run has to finish its tasks in hand and save them.
func (j *Job) warning() time.Duration {
	if j.Time == 0 {
		return cmp.Or(j.Warning, usualWarning)
	}
	return cmp.Or(j.Warning, min(usualWarning, j.Time/4))
}

func (j *Job) validate() error {
	switch {
	case j.Nodes < 1 || j.RanksPerNode < 1:
		return errors.New("a job needs at least one node, and one rank on each")
	case j.Threads < 0:
		return errors.New("the count of threads is negative")
	case j.warning() < time.Second || j.warning() > maxWarning:
		return fmt.Errorf("the warning before the time limit must be from 1s to %v, not %v", maxWarning, j.warning())
	case j.Time != 0 && j.warning() >= j.Time:
		return fmt.Errorf("a warning %v before a time limit of %v leaves no time to work", j.warning(), j.Time)
	case strings.Contains(j.Dir, `\`):
		return fmt.Errorf("the folder %q has a backslash, which Slurm drops from the name of a log", j.Dir)
	}
	for _, option := range slices.Concat(j.options(), j.Extra) {
		if strings.ContainsFunc(option, unicode.IsControl) {
			return fmt.Errorf("%q has a line break or another control character, which a batch script cannot hold", option)
		}
	}
	return nil
}

// options are the arguments of sbatch that the job's fields stand for.
func (j *Job) options() []string {
	options := []string{
		"--job-name=" + j.Name,
		fmt.Sprint("--nodes=", j.Nodes),
		fmt.Sprint("--ntasks=", j.Nodes*j.RanksPerNode),
		fmt.Sprint("--ntasks-per-node=", j.RanksPerNode),
	}
	if j.Threads > 0 {
		options = append(options, fmt.Sprint("--cpus-per-task=", j.Threads))
	} else {
		options = append(options, "--exclusive")
	}
	if j.Memory > 0 || j.Threads == 0 {
		options = append(options, fmt.Sprintf("--mem=%dM", (j.Memory+1<<20-1)>>20))
	}
	if seconds := int(j.Time.Seconds()); seconds > 0 {
		options = append(options, fmt.Sprintf("--time=%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60))
	}
	if j.Partition != "" {
		options = append(options, "--partition="+j.Partition)
	}
	if j.Account != "" {
		options = append(options, "--account="+j.Account)
	}
	return append(options,
		"--output="+strings.ReplaceAll(j.LogPath(), "%", "%%"),
		"--open-mode=append",
		fmt.Sprint("--signal=B:USR1@", int(j.warning().Seconds())),
		"--requeue",
		"--no-kill", // a failed node takes only its own ranks
	)
}

//go:embed job.sbatch.tmpl
var scriptText string

var scriptTemplate = template.Must(template.New("job").Parse(scriptText))

// Script returns the batch script.
func (j *Job) Script() (string, error) {
	if err := j.validate(); err != nil {
		return "", err
	}
	var directives []string
	for _, option := range j.options() {
		directives = append(directives, directive(option))
	}
	if len(j.Extra) > 0 {
		directives = append(directives, directive(j.Extra...))
	}
	var script strings.Builder
	err := scriptTemplate.Execute(&script, struct {
		Directives                      []string
		Weft, Dir, Coordinator, Rank    string
		Threads, RanksPerNode, Patience int
	}{
		directives,
		shell(j.Weft), shell(j.Dir), shell(j.Coordinator...), shell(j.Rank...),
		j.Threads, j.RanksPerNode, int(j.warning().Seconds() * 0.9),
	})
	return script.String(), err
}

// shell quotes words for bash.
func shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// directive quotes arguments for an #SBATCH line. sbatch reads those itself:
// it expands nothing, and a backslash escapes the next character.
func directive(args ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quoted := make([]string, len(args))
	for i, arg := range args {
		name := flagName.FindString(arg)
		quoted[i] = name
		if name == "" || strings.HasSuffix(name, "=") {
			quoted[i] += `"` + escape.Replace(arg[len(name):]) + `"`
		}
	}
	return strings.Join(quoted, " ")
}

// flagName matches a whole flag, or the "--name=" before its value.
var flagName = regexp.MustCompile(`^--?[A-Za-z-]+(=|$)`)
