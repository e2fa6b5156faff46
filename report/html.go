package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page/page.html
	layout string
	//go:embed page/page.css
	style string
	//go:embed page/*.js
	scripts embed.FS
)

// scriptOrder is the order in which the scripts are joined. Each may use those before it while it loads.
var scriptOrder = []string{"model", "text", "view", "colours", "treemap", "tables", "main"}

// WriteHTML writes the report as one page that needs no other file and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Parse(layout)
	if err != nil {
		return err
	}
	var joined strings.Builder
	for _, name := range scriptOrder {
		source, err := scripts.ReadFile("page/" + name + ".js")
		if err != nil {
			return err
		}
		joined.Write(source)
	}
	script := joined.String()
	return page.Execute(w, struct {
		Report *Report
		Policy string
		Style  template.CSS
		Script template.JS
	}{
		Report: r,
		// The template escapes names, and the scripts insert them only as text. The policy guards against a slip.
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", hashSource(style), hashSource(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
	})
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
