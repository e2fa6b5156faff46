package mesh

import (
	"crypto/sha256"
	"fmt"
	"path"
)

var imageExtensions = map[string]string{
	"image/png":        ".png",
	"image/jpeg":       ".jpg",
	"image/webp":       ".webp",
	"image/ktx2":       ".ktx2",
	"image/vnd-ms.dds": ".dds",
}

// embeddedTextures returns the images in the BIN chunk as files in dir, and the
// URI of each by image index. Naming them by content means that they never clash,
// need no escaping, and are shared between the models of a folder.
func (m *model) embeddedTextures(dir string) (files []File, uris map[int]string) {
	uris = map[int]string{}
	seen := map[string]bool{}
	for i, image := range m.doc.Images {
		ext := imageExtensions[image.MimeType]
		if image.BufferView == nil || ext == "" {
			continue
		}
		data, err := m.viewData(*image.BufferView)
		if err != nil || m.spend(int64(len(data))) != nil {
			continue // it stays as it is in each level
		}
		sum := sha256.Sum256(data)
		uri := fmt.Sprintf("lod_%x%s", sum[:12], ext)
		if uris[i] = uri; !seen[uri] {
			seen[uri] = true
			files = append(files, File{Name: path.Join(dir, uri), Data: data})
		}
	}
	return files, uris
}
