package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

var (
	history = flag.Int("history", 1_000_000, "in the shapes part, the ended runs of the database that is not new; 0 leaves it out")
	rounds  = flag.Int("rounds", 1, "in the shapes part, how often each is measured; the median counts")
)

// A shape is a way in which requests arrive while a node runs.
type shape struct {
	name string
	setup
	total, perCall, callers int
	inTransaction           bool
	paramBytes              int
}

var shapes = []shape{
	{name: "a transaction for each request, 8 callers", total: 6000, perCall: 1, callers: 8, inTransaction: true},
	{name: "the same, spread over 300 jobs", setup: setup{jobs: 300}, total: 6000, perCall: 1, callers: 8, inTransaction: true},
	{name: "transactions of 300 requests, each for another job", setup: setup{jobs: 300}, total: 30_000, perCall: 300, callers: 1, inTransaction: true},
	{name: "transactions of 5,000, one job", total: 40_000, perCall: 5000, callers: 1, inTransaction: true},
	{name: "batches of 1,000 with keys (River: unique jobs)", setup: setup{keyed: true}, total: 30_000, perCall: 1000, callers: 1},
	{name: "each request fails once", setup: setup{failsOnce: true}, total: 20_000, perCall: 1000, callers: 1},
	{name: "parameters of 4 KiB", total: 10_000, perCall: 1000, callers: 1, paramBytes: 4096},
	{name: "batches of 1,000", total: 40_000, perCall: 1000, callers: 1},
	{name: "a call for each request, 32 callers", total: 10_000, perCall: 1, callers: 32},
	{name: "transactions of 10 with keys, 8 callers, 30 jobs", setup: setup{jobs: 30, keyed: true}, total: 15_000, perCall: 10, callers: 8, inTransaction: true},
	{name: "batches of 100 with 1 KiB each, 4 callers, 3,000 jobs", setup: setup{jobs: 3000}, total: 15_000, perCall: 100, callers: 4, paramBytes: 1024},
}

// printShapes gives the requests a second, from the first add to the last stored success.
func printShapes(postgres, sqlite database) error {
	contestants := []*contestant{
		{name: "River", database: postgres, open: openRiver},
		{name: postgres.name, database: postgres, open: openPunctual},
		{name: sqlite.name, database: sqlite, open: openPunctual},
	}
	if *history > 0 {
		contestants = append(contestants,
			&contestant{name: "River with history", database: postgres, open: openRiver, history: *history},
			&contestant{name: postgres.name + " with history", database: postgres, open: openPunctual, history: *history})
	}
	fmt.Print("\n| requests a second | River | PostgreSQL | times River | the same, with history | SQLite |\n|---|--:|--:|--:|--:|--:|\n")
	for _, s := range shapes {
		if !matches(*rows, s.name) {
			continue
		}
		samples := make([][]float64, 5)
		for range *rounds {
			for i, c := range contestants {
				if matches(*columns, c.name) {
					rate, err := c.measure(s)
					if err != nil {
						return fmt.Errorf("%s, %s: %w", s.name, c.name, err)
					}
					samples[i] = append(samples[i], rate)
				}
			}
		}
		river, ours := middle(samples[0]), middle(samples[1])
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", s.name, figure(river), figure(ours),
			figure(ratio(ours, river)), figure(ratio(middle(samples[4]), middle(samples[3]))), figure(middle(samples[2])))
	}
	return nil
}

// A contestant is a queue on one kind of database.
type contestant struct {
	name string
	database
	open    func(target string, s setup) (queue, error)
	history int
	target  string // the database with history, once it has been made
	sent    int    // so many payloads have gone to it, and keys must not come again
}

func (c *contestant) measure(s shape) (rate float64, err error) {
	isNew := c.history == 0 || c.target == ""
	if isNew {
		if c.target, err = c.newTarget(); err != nil {
			return 0, err
		}
	}
	s.concurrency = workersAtOnce
	q, err := c.open(c.target, s.setup)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, q.close()) }()
	if isNew && c.history > 0 {
		if err := q.addHistory(c.history); err != nil {
			return 0, err
		}
	}
	c.sent += s.total
	return untilAllSucceed(q, s.total, func() error { return s.send(q, c.sent-s.total) })
}

// send has the shape's callers add its requests, which it numbers from first on.
func (s shape) send(q queue, first int) error {
	add := q.add
	if s.inTransaction {
		add = q.addInTransaction
	}
	var taken atomic.Int64
	var group errgroup.Group
	for range s.callers {
		group.Go(func() error {
			for {
				from := int(taken.Add(int64(s.perCall))) - s.perCall
				if from >= s.total {
					return nil
				}
				items := make([]payload, min(s.perCall, s.total-from))
				for i := range items {
					items[i] = payload{User: first + from + i, Text: prose(from+i, s.paramBytes)}
				}
				if err := add(items...); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// words compresses about as well as the body of a letter does.
var words = sync.OnceValue(func() string {
	random := rand.New(rand.NewPCG(1, 2))
	rank := rand.NewZipf(random, 1.2, 2, 5000)
	var text strings.Builder
	for text.Len() < 1<<20 {
		text.WriteString(strconv.FormatUint(rank.Uint64()*2654435761%(1<<28), 36) + " ")
	}
	return text.String()
})

// prose returns a text of the given length, another for each n.
func prose(n, length int) string {
	if length == 0 {
		return ""
	}
	from := n * 997 % (len(words()) - length)
	return words()[from : from+length]
}

// middle is the median, or 0 if there are no samples.
func middle(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// ratio is 0 if either was not measured.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
