package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
)

var (
	//go:embed page/page.html
	layout string
	//go:embed page/page.css
	style string
	//go:embed page/model.js
	modelScript string
	//go:embed page/text.js
	textScript string
	//go:embed page/treemap.js
	treemapScript string
	//go:embed page/tables.js
	tablesScript string
	//go:embed page/main.js
	mainScript string
)

// WriteHTML writes the report as one page that needs no other file and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Parse(layout)
	if err != nil {
		return err
	}
	script := modelScript + textScript + treemapScript + tablesScript + mainScript
	return page.Execute(w, struct {
		Report *Report
		Policy string
		Style  template.CSS
		Script template.JS
	}{
		Report: r,
		// Names are escaped here and only ever set as text there. The policy is a second line of defence.
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", hashSource(style), hashSource(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
	})
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
