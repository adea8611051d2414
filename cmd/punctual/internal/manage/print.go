package manage

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/width"
)

// writeTable lines up rows. text/tabwriter would count a Chinese character as one column.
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

// cell keeps text from moving the terminal's cursor, or the table's columns.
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
