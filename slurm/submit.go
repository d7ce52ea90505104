package slurm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Submit saves the batch script in the run folder, and queues it. It calls
// queued with the job's ID. With wait it then returns only when the job has
// ended, through all its requeues.
func (j *Job) Submit(ctx context.Context, wait bool, queued func(id string) error) error {
	script, err := j.Script()
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("there is no sbatch on PATH: submit from a login node of a Slurm cluster, or use weft run")
	}
	folder := filepath.Dir(j.ScriptPath())
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := renameio.WriteFile(j.ScriptPath(), []byte(script), 0o666, renameio.WithTempDir(folder)); err != nil {
		return err
	}

	// The options are given again here, since a site's SBATCH_ variables
	// override a script's directives but not the command line.
	args := slices.Concat(j.options(), j.Extra, []string{"--parsable"})
	if wait {
		args = append(args, "--wait")
	}
	sbatch := exec.CommandContext(ctx, "sbatch", append(args, j.ScriptPath())...)
	sbatch.Env = slices.DeleteFunc(os.Environ(), describesAllocation)
	var complaint bytes.Buffer
	sbatch.Stderr = &complaint
	stdout, err := sbatch.StdoutPipe()
	if err != nil {
		return err
	}
	if err := sbatch.Start(); err != nil {
		return err
	}

	// The answer is "ID" or "ID;cluster". A site's wrapper may print more.
	var id string
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if word, _, _ := strings.Cut(lines.Text(), ";"); id == "" && word != "" && strings.Trim(word, "0123456789") == "" {
			id = word
			err = queued(id)
		}
	}
	failure := sbatch.Wait()
	switch {
	case id == "":
		return fmt.Errorf("the job was not queued: %s", cmp.Or(strings.TrimSpace(complaint.String()), "sbatch gave no job ID"))
	case ctx.Err() != nil:
		return fmt.Errorf("job %s goes on; scancel %[1]s stops it", id)
	case failure != nil:
		return fmt.Errorf("job %s ended before the run was finished: see %s", id, j.LogPath())
	}
	return err
}

// describesAllocation picks the variables of a job that the submitter is
// itself in. The new job would inherit those that Slurm does not set again.
func describesAllocation(variable string) bool {
	return slices.ContainsFunc([]string{"SLURM_MEM_PER_", "SLURM_CPU", "SLURM_TRES_", "SLURM_STEP", "SLURM_RESTART_"},
		func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}
