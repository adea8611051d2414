package manage

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/width"
)

// writeTable prints rows in aligned columns. It does not use text/tabwriter, because that
// takes a Chinese character to be one column wide, and a terminal shows it as two.
func writeTable(w io.Writer, rows [][]string) error {
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], columns(cell(row[i])))
		}
	}
	table := bufio.NewWriter(w)
	for _, row := range rows {
		for i, width := range widths {
			text := cell(row[i])
			_, _ = table.WriteString(text + strings.Repeat(" ", width-columns(text)+2))
		}
		_, _ = table.WriteString(cell(row[len(widths)]) + "\n")
	}
	return table.Flush()
}

// withoutEmpty removes each optional column in which no row has a value. The first row
// has the columns' names.
func withoutEmpty(rows [][]string, optional ...string) [][]string {
	for _, name := range optional {
		column := slices.Index(rows[0], name)
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		for i, row := range rows {
			rows[i] = slices.Delete(row, column, column+1)
		}
	}
	return rows
}

// columns is the width of text on a terminal.
func columns(text string) (n int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
		n++
	}
	return n
}

// cell prepares text for a terminal. Empty text becomes "-", so that every column has a word.
// Text with control characters is quoted, so that it cannot break the line or move the cursor.
func cell(text string) string {
	if text == "" {
		return "-"
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func warn(cmd *cobra.Command, job, warning string) {
	cmd.PrintErrf("warning: %s: %s\n", cell(job), cell(warning))
}

func writeJSON(w io.Writer, v any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(v)
}
