package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	rounds    = flag.Int("rounds", 5, "alternating runs of which the comparison takes the median")
	only      = flag.String("only", "", "compare only the rows that match this expression")
	onlyLoads = flag.Bool("loads", false, "leave out the facade's helpers")
	noJava    = flag.Bool("nojava", false, "leave out the JDK")
)

//go:embed Stpe.java
var javaSource []byte

// setup is a load at a size.
type setup struct {
	load string
	n    int
}

type row struct {
	title string
	setup
	figure string
}

// A table's columns are ours first, then the peers.
type table struct {
	ours, peers []string
	rows        []row
}

var tables = []table{
	{[]string{"executor"}, []string{"stdlib", "jdk"}, []row{
		{"add, 100k pending (ns)", setup{"add", 1e5}, "nsPerOp"},
		{"add, 1M pending (ns)", setup{"add", 1e6}, "nsPerOp"},
		{"bytes per one-shot, 100k", setup{"add", 1e5}, "bytesPerTask"},
		{"bytes per one-shot, 1M", setup{"add", 1e6}, "bytesPerTask"},
		{"cancel + add, 70k (ns)", setup{"churn", 7e4}, "nsPerOp"},
		{"cancel + add, 100k (ns)", setup{"churn", 1e5}, "nsPerOp"},
		{"cancel + add, 100k, 2 goroutines (ns)", setup{"churn2", 1e5}, "nsPerOp"},
		{"cancel + add, 1M (ns)", setup{"churn", 1e6}, "nsPerOp"},
		{"1M due at once: drain (ms)", setup{"burst", 1e6}, "drainMs"},
		{"100k each second: CPU per run (ns)", setup{"steady", 1e5}, "cpuNsPerOp"},
		{"100k each second: p99 lateness (µs)", setup{"steady", 1e5}, "p99Us"},
		{"130k each second: CPU per run (ns)", setup{"steady", 13e4}, "cpuNsPerOp"},
		{"a lone task: median lateness (µs)", setup{"idle", 2}, "p50Us"},
		{"1M each second: CPU per run (ns)", setup{"steady", 1e6}, "cpuNsPerOp"},
		{"1M each second: p99 lateness (µs)", setup{"steady", 1e6}, "p99Us"},
		{"1M each second: runs lost", setup{"steady", 1e6}, "lost"},
	}},
	{[]string{"facade"}, []string{"netresearch", "gocron"}, []row{
		{"facade add, 100k pending (ns)", setup{"add", 1e5}, "nsPerOp"},
		{"facade cancel + add, 100k (ns)", setup{"churn", 1e5}, "nsPerOp"},
		{"facade bytes per one-shot", setup{"add", 1e5}, "bytesPerTask"},
	}},
	{[]string{"AddDelayTask", "AddEvery"}, []string{"stdlib", "netresearch"}, []row{
		{"other kinds: add, 100k (ns)", setup{"add", 1e5}, "nsPerOp"},
		{"other kinds: cancel + add, 100k (ns)", setup{"churn", 1e5}, "nsPerOp"},
		{"other kinds: bytes per task", setup{"add", 1e5}, "bytesPerTask"},
	}},
	{[]string{"facade"}, []string{"stdlib", "netresearch"}, []row{
		{"facade, 100k each second: CPU per run (ns)", setup{"steady", 1e5}, "cpuNsPerOp"},
		{"facade, 100k each second: p99 lateness (µs)", setup{"steady", 1e5}, "p99Us"},
	}},
	{[]string{"executor", "facade"}, []string{"stdlib"}, []row{
		{"1k: add (ns)", setup{"add", 1e3}, "nsPerOp"},
		{"1k: cancel + add (ns)", setup{"churn", 1e3}, "nsPerOp"},
		{"1k: cancel + add, 2 goroutines (ns)", setup{"churn2", 1e3}, "nsPerOp"},
		{"1k: due at once, drain (ms)", setup{"burst", 1e3}, "drainMs"},
		{"1k: each second, CPU per run (ns)", setup{"steady", 1e3}, "cpuNsPerOp"},
		{"1k: each second, p99 lateness (µs)", setup{"steady", 1e3}, "p99Us"},
	}},
}

// The JDK is credited with the better of its two collectors.
var collectors = []string{"-XX:+UseG1GC", "-XX:+UseParallelGC"}

type results map[setup]map[string][]map[string]float64 // by variant, then round

func compare() {
	wanted := regexp.MustCompile(*only)
	dir := must(os.MkdirTemp("", "timers"))
	defer os.RemoveAll(dir)
	if *releaseDir != "" {
		buildRelease(dir)
	}
	if !*onlyLoads {
		compareHelpers(wanted)
	}
	if *onlyHelpers {
		return
	}
	measured := results{} // tables share what they have in common
	if !*noJava {
		check(os.WriteFile(filepath.Join(dir, "Stpe.java"), javaSource, 0o600))
		must(exec.Command("javac", filepath.Join(dir, "Stpe.java")).Output())
	}
	for _, t := range tables {
		t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return !wanted.MatchString(r.title) })
		t.peers = slices.DeleteFunc(t.peers, func(peer string) bool { return *noJava && peer == "jdk" })
		if *releaseDir != "" {
			t.peers = append(t.peers, releasePrefix+t.ours[len(t.ours)-1])
		}
		if len(t.rows) > 0 {
			t.print(measured, dir)
		}
	}
}

func (t table) print(measured results, javaDir string) {
	names := slices.Concat(t.ours, t.peers)
	fmt.Printf("\n| | %s |\n|---|%s\n", strings.Join(names, " | "), strings.Repeat("--:|", len(names)))
	for _, r := range t.rows {
		measured.measure(r.setup, names, javaDir)
		cells := []string{r.title}
		for _, name := range t.ours {
			cells = append(cells, format(measured.median(r, name)))
		}
		for _, peer := range t.peers {
			var ratios []string
			for _, name := range t.ours {
				ratios = append(ratios, fmt.Sprintf("%.2fx", measured.median(r, peer)/measured.median(r, name)))
			}
			cell := format(measured.median(r, peer))
			if r.figure != "lost" {
				cell += " (" + strings.Join(ratios, ", ") + ")"
			}
			cells = append(cells, cell)
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
}

func variants(name string) []string {
	if name == "jdk" {
		return collectors
	}
	return []string{name}
}

// measure takes the rounds that it does not have yet, alternating between the names.
func (all results) measure(s setup, names []string, javaDir string) {
	if all[s] == nil {
		all[s] = map[string][]map[string]float64{}
	}
	byVariant := all[s]
	for range *rounds {
		for _, name := range names {
			for _, variant := range variants(name) {
				if len(byVariant[variant]) == *rounds {
					continue
				}
				command := measurement(name, "-load", s.load, "-n", strconv.Itoa(s.n))
				if name == "jdk" {
					command = exec.Command("java", "-Xms1g", "-Xmx4g", variant, "-cp", javaDir, "Stpe", s.load, strconv.Itoa(s.n))
				}
				byVariant[variant] = append(byVariant[variant], parse(must(command.Output()), name))
			}
		}
	}
}

func parse(line []byte, name string) map[string]float64 {
	var fields map[string]any
	check(json.Unmarshal(line, &fields))
	numbers := map[string]float64{}
	for key, value := range fields {
		if number, ok := value.(float64); ok {
			numbers[key] = number
		}
	}
	if numbers["lost"] = numbers["expected"] - numbers["delivered"]; numbers["early"] > 0 || fields["timedOut"] == true {
		fmt.Fprintf(os.Stderr, "%s ran early or did not finish: %s", name, line)
	}
	return numbers
}

func (all results) median(r row, name string) float64 {
	best := math.Inf(1)
	for _, variant := range variants(name) {
		var values []float64
		for _, figures := range all[r.setup][variant] {
			value, reached := figures[r.figure]
			if !reached {
				value = math.Inf(1)
			}
			values = append(values, value)
		}
		slices.Sort(values)
		best = min(best, values[len(values)/2])
	}
	return best
}

func format(value float64) string {
	if value > 0 && value < 10 {
		return strconv.FormatFloat(value, 'f', 2, 64)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}
