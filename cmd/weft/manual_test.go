package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// checkout is the top of the source tree.
var checkout, _ = filepath.Abs("../..")

// A block is a fenced piece of a page.
type block struct {
	language, text string
	line           int
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// eachPage runs a subtest for the README and for every page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, text string, blocks []block)) {
	pages, _ := filepath.Glob(filepath.Join(checkout, "README.md"))
	manual, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	for _, path := range append(pages, manual...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		var blocks []block
		for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
			blocks = append(blocks, block{text[at[2]:at[3]], text[at[4]:at[5]], 1 + strings.Count(text[:at[0]], "\n")})
		}
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, text, blocks) })
	}
}

// savedAs matches a block whose first line is a comment with its file's name.
var savedAs = regexp.MustCompile(`\A# ([\w.-]+\.toml)\b`)

// TestManualRuns follows each page in an empty folder, from top to bottom: it
// saves the named settings files, and runs the shell and Python blocks.
func TestManualRuns(t *testing.T) {
	weft, err := exec.LookPath("weft")
	if err != nil {
		t.Fatal(err)
	}
	eachPage(t, func(t *testing.T, _, _ string, blocks []block) {
		dir := t.TempDir()
		if examples := filepath.Join(checkout, "examples"); exists(examples) {
			noError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(examples)))
		}
		noError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o777))
		noError(t, os.Symlink(weft, filepath.Join(dir, "bin", "weft")))
		// No page may queue a job on the cluster that runs the tests.
		noError(t, os.WriteFile(filepath.Join(dir, "bin", "sbatch"), []byte("#!/bin/sh\nexit 1\n"), 0o777))

		for _, b := range blocks {
			var cmd *exec.Cmd
			switch b.language {
			case "sh":
				// make is only asked what it would do, or "make test" would
				// start this test again. TestSystemInstall runs it for real.
				cmd = exec.CommandContext(t.Context(), "bash", "-e", "-c",
					`make() { command make --dry-run -C "$0" "$@"; }`+"\n"+b.text, checkout)
			case "python":
				cmd = exec.CommandContext(t.Context(), python(t), "-c", b.text)
			case "toml":
				if name := savedAs.FindStringSubmatch(b.text); name != nil {
					noError(t, os.WriteFile(filepath.Join(dir, name[1]), []byte(b.text), 0o666))
				}
				continue
			case "bash", "shell", "console":
				t.Fatalf("line %d: mark the block sh, so that it is run, or else text", b.line)
			default:
				continue
			}
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("line %d: %v\n%s\n%s", b.line, err, b.text, out)
			}
		}
	})
}

// python finds an interpreter that has h5py. Only CI must have one.
func python(t *testing.T) string {
	for _, name := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(name, "-c", "import h5py").Run() == nil {
			return name
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("no Python has h5py")
	}
	t.Skip("the rest of the page needs a Python with h5py")
	return ""
}

var (
	// invocation matches a weft command up to a comment, a pipe, a redirection or "--".
	invocation = regexp.MustCompile("(?m)(?:^ *|[`$] ?|&& |/)weft ([a-z][^\n`#|>&;]*?)(?: -- |[`#|>&;]|$)")
	longFlag   = regexp.MustCompile(`--([a-z][a-z0-9-]*)`)
)

// TestManualNamesRealFlags covers the commands that cannot be run: those in
// prose, and those that need a cluster or a user's own files.
func TestManualNamesRealFlags(t *testing.T) {
	root.InitDefaultCompletionCmd()
	eachPage(t, func(t *testing.T, _, text string, _ []block) {
		for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", ""), -1) {
			cmd, _, err := root.Find(strings.Fields(match[1]))
			if err != nil {
				t.Errorf("weft %s: %v", match[1], err)
				continue
			}
			cmd.InitDefaultHelpFlag()
			for _, flag := range longFlag.FindAllStringSubmatch(match[1], -1) {
				if cmd.Flag(flag[1]) == nil {
					t.Errorf("%s has no flag %s", cmd.CommandPath(), flag[0])
				}
			}
		}
	})
}

var localLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)

func TestManualLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string, _ []block) {
		for _, link := range localLink.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			if !exists(filepath.Join(filepath.Dir(path), link[1])) {
				t.Errorf("there is no %s", link[1])
			}
		}
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
