package main

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

// TestMain puts this test binary on PATH as "weft", for the scripts and for
// the ranks that they start.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"weft": main})
}

// scriptCommands holds the commands that test files add to the script
// language, to make an input or to look into a result.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){}

func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
	})
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root.InitDefaultCompletionCmd()
	describeCompletion()
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		if cmd.Short == "" {
			t.Errorf("%s has no summary", cmd.CommandPath())
		}
		_, examples, _ := strings.Cut(cmd.UsageString(), "Examples:")
		examples, _, _ = strings.Cut(examples, "\nFlags:")
		examples, _, _ = strings.Cut(examples, "\nAvailable Commands:")
		if !strings.Contains(examples, cmd.CommandPath()) {
			t.Errorf("%s --help has no example of that command", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
}

func TestOneLine(t *testing.T) {
	err := errors.Join(errors.New("two faults:\n\tfirst"), errors.New("second\n"))
	if got, want := oneLine(err), "two faults: first; second"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestListing(t *testing.T) {
	l := listing{Title: "Utilities", Header: []string{"classifier", "U1"}, Note: "in bits"}
	l.add("tweb", number(0.45734, 4))
	l.add("diva", number(math.NaN(), 4))
	want := "Utilities\nclassifier  U1\ntweb        0.4573\ndiva        -\nin bits\n"
	if got := l.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
