package pages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// Sizes in the picture of a flow, in pixels.
const (
	boxWidth, boxHeight = 168, 52
	laneHeight          = 6 // of an arrow that passes through a column
	columnGap, rowGap   = 48, 12
	pictureMargin       = 4
)

// picture is a flow from left to right: each step stands in a column after all its parents'.
type picture struct {
	ops.Steps
	Current       string // the job that the page is about
	OfRun         bool   // a step leads to its run, not its job
	Width, Height int
	Boxes         []*box
	Arrows        []string // the data of SVG paths
}

// box is a step or, if it has no job, the lane of a step's arrows through a column.
type box struct {
	ops.Step
	X, Y    int
	Parents []string
	column  int
	from    []*box // in the column before
	placed  bool   // in its column
}

func (b *box) height() int {
	if b.Job == "" {
		return laneHeight
	}
	return boxHeight
}

func (b *box) middle() int { return b.Y + b.height()/2 }

// Label is as much of the job's name as fits. Both ends stay, as names often differ only at one.
func (b *box) Label() string {
	name, fits := []rune(b.Job), 20
	if len(b.Job) > 2*len(name) { // mostly wide characters
		fits = 10
	}
	if len(name) <= fits {
		return b.Job
	}
	return string(name[:fits/2]) + "…" + string(name[len(name)-fits/2+1:])
}

// drawFlow returns nil if there is no flow.
func drawFlow(steps ops.Steps, current string, ofRun bool) *picture {
	if len(steps.List) == 0 {
		return nil
	}
	p := &picture{Steps: steps, Current: current, OfRun: ofRun}
	columns := inColumns(steps.List)
	for i, column := range columns {
		p.place(column, pictureMargin+i*(boxWidth+columnGap))
	}
	for _, b := range slices.Concat(columns...) {
		for _, from := range b.from {
			p.Arrows = append(p.Arrows, arrow(from, b))
		}
		if b.Job != "" {
			p.Boxes = append(p.Boxes, b)
		}
	}
	return p
}

func inColumns(steps []ops.Step) (columns [][]*box) {
	boxes, parents := make([]*box, len(steps)), map[string][]*box{}
	for i, step := range steps {
		boxes[i] = &box{Step: step}
		for _, child := range step.Children {
			parents[child] = append(parents[child], boxes[i])
		}
	}
	add := func(b *box) *box {
		if b.column == len(columns) {
			columns = append(columns, nil)
		}
		b.placed, columns[b.column] = true, append(columns[b.column], b)
		return b
	}
	lanes, visited := map[*box]*box{}, map[*box]bool{} // lanes has what continues a box in the next column
	var visit func(b *box)
	visit = func(b *box) {
		if visited[b] {
			return
		}
		visited[b] = true
		var before []*box
		for _, parent := range parents[b.Job] {
			// An old run and today's jobs may form a cycle, whose last arrow is left out.
			if visit(parent); parent.placed {
				before, b.column = append(before, parent), max(b.column, parent.column+1)
			}
		}
		for _, from := range before {
			b.Parents = append(b.Parents, from.Job)
			for ; from.column < b.column-1; from = lanes[from] {
				if lanes[from] == nil {
					lanes[from] = add(&box{column: from.column + 1, from: []*box{from}})
				}
			}
			b.from = append(b.from, from)
		}
		add(b)
	}
	for _, b := range boxes {
		visit(b)
	}
	return columns
}

// place puts each box of a column as near as it can to the level of those that lead to it.
func (p *picture) place(column []*box, x int) {
	level := func(b *box) (sum int) {
		for _, from := range b.from {
			sum += from.middle()
		}
		return sum / max(len(b.from), 1)
	}
	slices.SortStableFunc(column, func(a, b *box) int {
		return cmp.Or(cmp.Compare(level(a), level(b)), cmp.Compare(b.height(), a.height()), cmp.Compare(a.Job, b.Job))
	})
	free := pictureMargin
	for _, b := range column {
		b.X, b.Y = x, max(free, level(b)-b.height()/2)
		free = b.Y + b.height() + rowGap
	}
	p.Width, p.Height = x+boxWidth+pictureMargin, max(p.Height, free-rowGap+pictureMargin)
}

// arrow curves from one column to the next, where it ends in a head or goes on along a lane.
func arrow(from, to *box) string {
	start, bend := from.X+boxWidth, to.X-columnGap/2
	curve := fmt.Sprintf("M%d %dC%d %d %d %d %d %d", start, from.middle(), bend, from.middle(), bend, to.middle(), to.X-8, to.middle())
	if to.Job == "" {
		return curve + fmt.Sprintf("H%d", to.X+boxWidth)
	}
	return curve + "h6m-5 -4l5 4l-5 4"
}
