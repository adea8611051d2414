package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/punctual/punctual/jobs"
)

// WriteYAML writes a file that [JobSet.Read] reads back, with the names and the
// order that fields have in JSON.
func WriteYAML(w io.Writer, list []jobs.Job) error {
	const heading = "jobs:\n"
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(heading)
	// One job at a time, since an encoder holds on to all that it has written.
	for _, job := range list {
		text, err := toYAML(map[string][]jobs.Job{"jobs": {job}})
		if err != nil {
			return err
		}
		_, _ = out.Write(bytes.TrimPrefix(text, []byte(heading)))
	}
	return out.Flush()
}

func toYAML(file map[string][]jobs.Job) ([]byte, error) {
	data, err := json.Marshal(file)
	if err != nil {
		return nil, err
	}
	root, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	quoteUntidyText(root)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root), encoder.Close())
	return text.Bytes(), err
}

var untidy = regexp.MustCompile(`^[\s\p{Z}]|[\x{85}\x{2028}\x{2029}]`)

// quoteUntidyText keeps text out of YAML's block style where that would not read back the same.
func quoteUntidyText(node *yaml.Node) {
	if untidy.MatchString(node.Value) {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteUntidyText(child)
	}
}
