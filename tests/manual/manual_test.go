//go:build manual

// Package manual_test checks the README and docs/.
//
// A snippet with a main function is compiled and run, and must print what its "prints:" comments
// say. Any other must be an excerpt of a file that the tests build and run.
package manual_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var (
	snippetPattern = regexp.MustCompile("(?ms)^```(c|cpp|go|cmake)\n(.*?)^```")
	mainPattern    = regexp.MustCompile(`(?m)^(int|func) main\(`)
	printsPattern  = regexp.MustCompile(`(?m)prints: (.*?)( \*/)?$`)
	linkPattern    = regexp.MustCompile(`\]\(([^)#:]+)[)#]`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || names == nil {
		t.Fatal("no pages:", err)
	}
	return append(names, root+"/README.md")
}

func withoutLayout(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func testedSources(t *testing.T) (texts []string) {
	t.Helper()
	for _, folder := range []string{"examples", "tests", "gobind"} {
		err := filepath.WalkDir(filepath.Join(root, folder), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				texts = append(texts, withoutLayout(read(t, name)))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func runProgram(t *testing.T, prefix, language, code string) {
	t.Helper()
	folder := t.TempDir()
	source, program := filepath.Join(folder, "main."+language), filepath.Join(folder, "main")
	if err := os.WriteFile(source, []byte(code), 0o666); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-o", program, source)
	if compiler, ok := map[string]string{"c": "cc", "cpp": "c++"}[language]; ok {
		build = exec.Command(compiler, "-O2", "-Wall", "-Werror", "-pthread", "-o", program, source,
			"-I"+prefix+"/include", "-L"+prefix+"/lib", "-lncont", "-lm")
	}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := exec.Command(program)
	run.Dir = folder
	output, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, claim := range printsPattern.FindAllStringSubmatch(code, -1) {
		if !strings.Contains(withoutLayout(string(output)), withoutLayout(claim[1])) {
			t.Errorf("%q is not in\n%s", claim[1], output)
		}
	}
}

func TestSnippetsRun(t *testing.T) {
	prefix := os.Getenv("NCONT_PREFIX")
	if prefix == "" {
		t.Fatal("needs an installed library: tests/run shipping")
	}
	sources := testedSources(t)
	for _, page := range pages(t) {
		for _, snippet := range snippetPattern.FindAllStringSubmatch(read(t, page), -1) {
			language, code := snippet[1], snippet[2]
			t.Run(filepath.Base(page), func(t *testing.T) {
				excerpt := withoutLayout(code)
				switch {
				case slices.ContainsFunc(sources, func(text string) bool { return strings.Contains(text, excerpt) }):
				case mainPattern.MatchString(code):
					runProgram(t, prefix, language, code)
				default:
					t.Errorf("neither a program nor an excerpt:\n%s", code)
				}
			})
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	readme := read(t, root+"/README.md")
	for _, page := range pages(t) {
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(readme, "(docs/"+name+")") {
			t.Error("the README does not list", name)
		}
		prose := snippetPattern.ReplaceAllString(read(t, page), "")
		for _, link := range linkPattern.FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
