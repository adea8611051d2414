// Cron times parsing and next-time search beside other Go cron libraries, and
// prints a Markdown table. Run it from bench/ with "go run ./cron".
package main

import (
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil"
)

const (
	rounds    = 7
	roundTime = 100 * time.Millisecond
	starts    = 100 // instants from which Next is asked, spread over 2026
)

var (
	common = []string{
		"*/10 * * * * ?", "0 * * * * ?", "0 */5 * * * ?", "0 0 * * * ?", "0 0 */6 * * ?", "0 0 0 * * ?",
		"0 30 4 * * ?", "0 0 9 ? * MON-FRI", "0 */15 9-17 ? * MON-FRI", "0 0 0 ? * SUN", "0 0 12 1,15 * ?", "0 0 0 1 1 ?",
	}
	sparse  = []string{"0 0 0 29 2 ?", "59 59 23 31 12 ?", "0 0 6 1 1,7 ?", "0 0 12 ? 6 SUN", "0 0 * 1 4 ?"}
	special = []string{"0 0 18 L * ?", "0 0 18 L-3 * ?", "0 0 9 15W * ?", "0 0 9 LW * ?", "0 0 9 ? * FRI#3"}
)

// A load makes one pass over the expressions with a library, and counts its
// calls. It is nil if the library cannot read them.
type load func() (calls int)

func main() {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print("| ns per call (allocations) |")
	for _, lib := range libraries {
		fmt.Printf(" %s |", lib.name)
	}
	fmt.Printf(" fastest other / Punctual |\n|---|%s\n", strings.Repeat("---:|", len(libraries)+1))

	for _, set := range []struct {
		name  string
		exprs []string
	}{{"common", common}, {"sparse", sparse}, {"`L`, `W`, `#`", special}} {
		for _, loc := range []*time.Location{time.UTC, newYork} {
			row(fmt.Sprintf("Next, %s, %s", set.name, loc), func(lib library) load { return nextLoad(lib, set.exprs, loc) })
		}
		row("Parse, "+set.name, func(lib library) load { return parseLoad(lib, set.exprs) })
	}
	fmt.Printf("\nEach figure is the median of %d interleaved rounds. A dash: the library refuses one of the expressions.\n", rounds)
}

func parseAll(lib library, exprs []string, loc *time.Location, rules []timeutil.Rule) (err error) {
	for i, expr := range exprs {
		if rules[i], err = lib.parse(expr, loc); err != nil {
			return err
		}
	}
	return nil
}

func parseLoad(lib library, exprs []string) load {
	rules := make([]timeutil.Rule, len(exprs))
	if parseAll(lib, exprs, time.UTC, rules) != nil {
		return nil
	}
	return func() int {
		for range starts {
			_ = parseAll(lib, exprs, time.UTC, rules)
		}
		return starts * len(exprs)
	}
}

func nextLoad(lib library, exprs []string, loc *time.Location) load {
	rules := make([]timeutil.Rule, len(exprs))
	if parseAll(lib, exprs, loc, rules) != nil {
		return nil
	}
	instants := make([]time.Time, starts)
	for i := range instants {
		instants[i] = time.Date(2026, 1, 1, 0, 0, 0, 0, loc).Add(time.Duration(i) * 315361 * time.Second)
	}
	return func() int {
		for _, after := range instants {
			for i, rule := range rules {
				if !rule.Next(after).After(after) {
					log.Fatalf("%s has no time for %q after %v", lib.name, exprs[i], after)
				}
			}
		}
		return starts * len(rules)
	}
}

func row(name string, prepare func(library) load) {
	nanos, allocs := make([][]float64, len(libraries)), make([]float64, len(libraries))
	for range rounds {
		for i, lib := range libraries {
			if pass := prepare(lib); pass != nil {
				var ns float64
				ns, allocs[i] = measure(pass)
				nanos[i] = append(nanos[i], ns)
			}
		}
	}
	fmt.Printf("| %s |", name)
	medians := make([]float64, len(libraries))
	for i := range libraries {
		if nanos[i] == nil {
			medians[i] = math.Inf(1)
			fmt.Print(" - |")
			continue
		}
		medians[i] = slices.Sorted(slices.Values(nanos[i]))[rounds/2]
		fmt.Printf(" %.0f (%.0f) |", medians[i], allocs[i])
	}
	fmt.Printf(" %.1fx |\n", slices.Min(medians[1:])/medians[0])
}

func measure(pass load) (nanos, allocs float64) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	calls, start := 0, time.Now()
	for time.Since(start) < roundTime {
		calls += pass()
	}
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	return float64(elapsed) / float64(calls), float64(after.Mallocs-before.Mallocs) / float64(calls)
}
