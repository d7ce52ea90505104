// Weft maps the cosmic web from posterior samples of the initial density
// field, and designs dark-energy surveys by their Bayes factor.
//
// Each command has a file in this package that parses its arguments, calls the
// library and prints the result. Run "weft --help" for the list.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

var root = &cobra.Command{
	Use:   "weft",
	Short: "Cosmic-web probability maps and dark-energy survey design",
	Long: `Weft turns posterior samples of the initial density field into probability maps
of voids, sheets, filaments and clusters, and scores each classifier by the
information that it carries. It also designs dark-energy surveys by their Bayes
factor.

Results go to standard output as a table, or as JSON with --json. Progress goes
to standard error.`,
	Example: `  weft demo
  weft init demo > run.toml && weft run run.toml`,
	SilenceUsage:  true,
	SilenceErrors: true,
}

func main() {
	// The first signal asks the command to stop in good order; a second one
	// finds the default handler again and ends the process.
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore)

	root.InitDefaultCompletionCmd()
	describeCompletion()
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	explainArguments(root)

	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "weft:", oneLine(err))
		os.Exit(exitCode(err))
	}
}

// An exitCoder is an error that asks for an exit code of its own.
type exitCoder interface {
	error
	ExitCode() int
}

// exitCode is 1 unless err asks for another. The code of a child process that
// failed is not passed on, since batch scripts give Weft's codes a meaning.
func exitCode(err error) int {
	coder, asks := errors.AsType[exitCoder](err)
	if _, child := coder.(*exec.ExitError); !asks || child {
		return 1
	}
	return coder.ExitCode()
}

// self is the command that starts this program again. The archive's start-up
// script names itself in WEFT_EXECUTABLE, because there the running executable
// is the dynamic loader.
func self() (string, error) {
	if path := os.Getenv("WEFT_EXECUTABLE"); path != "" {
		return path, nil
	}
	return os.Executable()
}

// oneLine folds an error of several lines, such as a joined one, into one.
func oneLine(err error) string {
	if err.Error() == context.Canceled.Error() {
		return "interrupted"
	}
	var line string
	for part := range strings.Lines(err.Error()) {
		part = strings.TrimSpace(part)
		switch {
		case part == "":
		case line == "":
			line = part
		case strings.HasSuffix(line, ":"), strings.HasSuffix(line, "?"):
			line += " " + part
		default:
			line += "; " + part
		}
	}
	return line
}

// explainArguments makes every command below parent answer wrong arguments
// with its usage line, and makes a group of commands refuse an unknown one.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if !cmd.Runnable() {
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, helpOrRefuse
			continue
		}
		check := cmd.Args
		if check == nil {
			continue
		}
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w (usage: %s)", err, cmd.UseLine())
			}
			return nil
		}
	}
}

// helpOrRefuse is what a group of commands does when none of them is named.
func helpOrRefuse(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return group.Help()
	}
	group.SuggestionsMinimumDistance = 2
	if near := group.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q (see %s --help)", args[0], group.CommandPath())
}

// describeCompletion gives cobra's completion commands an example each.
func describeCompletion() {
	examples := map[string]string{
		"bash":       "  source <(weft completion bash)",
		"zsh":        "  source <(weft completion zsh)",
		"fish":       "  weft completion fish | source",
		"powershell": "  weft completion powershell | Out-String | Invoke-Expression",
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = examples["bash"]
	for _, shell := range completion.Commands() {
		shell.Example = examples[shell.Name()]
	}
}
